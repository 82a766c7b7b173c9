"""The host's side of a run: it calls host functions and launches device kernels."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from opscope.base import UnsupportedError
from opscope.case import MAX_BLOCKS
from opscope.chip import MAX_RECORDED_EVENTS, CoreId, Signals
from opscope.interpret import Buffer, Diverged, is_undefined
from opscope.mlir.ir import Module, Operation
from opscope.simulate._chip import Chip
from opscope.simulate._core import Core, Team
from opscope.simulate._coupling import CoupledMemories
from opscope.simulate._lockstep import Gang, joined, require_common, spread_events
from opscope.simulate._signature import role_of, word

_WAITS = {"hivm.hir.sync_block", "hivm.hir.sync_block_wait"}
# Cores that wait for one another each hold a thread.
_MAX_CORES_AT_ONCE = 512


def parts_of(module: Module, name: str) -> list[Operation]:
    """The function of that name, or the cube and vector functions it was split into."""
    function = module.functions.get(name)
    if function and function.regions[0].blocks:
        return [function]
    halves = (module.functions.get(f"{name}_mix_{kind}") for kind in ("aic", "aiv"))
    return [half for half in halves if half]


def _uses(function: Operation, name: str) -> bool:
    return any(op.name == name for op in function.walk())


def _is_halved(function: Operation) -> bool:
    return _uses(function, "hivm.hir.get_sub_block_idx") or any(
        "sub_block" in str(op.attributes.get("mapping", "")) for op in function.walk()
    )


def _syncs_blocks(op: Operation) -> bool:
    mode = word(op, "tsync_instr_mode") or word(op, "sync_block_mode")
    return mode.startswith("INTER_BLOCK") or mode in ("ALL", "ALL_CUBE", "ALL_VECTOR")


class Host(Core):
    def __init__(self, chip: Chip) -> None:
        name = CoreId(0, 0, "host")
        super().__init__(chip, name, Team(1, Signals([name])), pipelined=False)

    def call(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        parts = parts_of(self.program.module, function.attributes["sym_name"])
        for part in parts:
            self.program.prepare(part)
        if not parts or self._stays_on_host(parts):
            return super().call(function, arguments)
        if helper := word(function, "hacc.tiling_function").strip('@"'):
            data = [value for value in arguments if value is not None]
            if len(data) < len(arguments):
                arguments = data + self.call(
                    self.program.module.functions[helper], data
                )
        returned = self.launch(parts, [arguments])
        if len(returned) < len(function.attributes["function_type"].results):
            # A split kernel's declaration keeps results that became its arguments.
            return [
                v for i, v in enumerate(arguments) if role_of(parts[0], i) == "output"
            ]
        return returned

    def _stays_on_host(self, parts: Sequence[Operation]) -> bool:
        """Host functions do, and device functions that only sequence other kernels."""
        if word(parts[0], "hacc.function_kind") == "HOST":
            return True
        if len(parts) > 1 or _uses(parts[0], "hivm.hir.get_block_idx"):
            return False
        callees = list(self.program.reachable(parts[0]))[1:]
        return any("hacc.block_dim" in callee.attributes for callee in callees)

    def launch(
        self, parts: Sequence[Operation], argument_lists: Sequence[Sequence[Any]]
    ) -> list[Any]:
        """Run a kernel: a block for each list of arguments, or all blocks on one."""
        for part in parts:
            self.program.prepare(part)
        ops = [op for p in parts for f in self.program.reachable(p) for op in f.walk()]
        if any(word(op, "hivm.vf_mode") in ("SIMT", "MIX") for op in ops):
            raise UnsupportedError("SIMT code is not supported")
        if len(argument_lists) == 1:
            shared = self._in_memory(parts[0], argument_lists[0])
            argument_lists = [shared] * self._block_count(parts, ops)
        roles = self._roles(parts)
        blocks = range(len(argument_lists))
        together = any(map(_syncs_blocks, ops))
        if together and len(blocks) * len(roles) > _MAX_CORES_AT_ONCE:
            raise UnsupportedError(
                f"{len(blocks):,} blocks cannot wait for one another"
            )
        returned: dict[Operation, list[Any]] = {}

        def work(team: Team, names: Sequence[CoreId], part: Operation) -> None:
            pipelined = self._is_pipelined(part)
            if len(names) == 1:
                core = Core(self.chip, names[0], team, pipelined)
            else:
                core = Gang(self.chip, names, team, pipelined)
            arguments = [argument_lists[name.block] for name in names]
            own = joined(arguments)
            if len(own) > len(part.body.arguments):  # only the other half has it yet
                own = [
                    v
                    for i, v in enumerate(own)
                    if role_of(parts[0], i) != "sub_workspace"
                ]
            returned[part] = core.call(part, own)
            require_common(returned[part])

        def run(works: Mapping[Sequence[CoreId], Operation]) -> None:
            coupled = CoupledMemories() if len(parts) > 1 else None
            team = Team(len(blocks), Signals(names[0] for names in works), coupled)
            calls = [functools.partial(work, team, *each) for each in works.items()]
            if len(calls) > 1 and any(op.name in _WAITS for op in ops):
                team.turns.run(calls)
            else:
                for call in calls:
                    call()

        chip, launch, done = self.chip, len(self.chip.kernels) + 1, 0
        kernel = re.sub("_mix_ai[cv]$", "", parts[0].attributes["sym_name"])
        chip.kernels[launch] = kernel, len(blocks)
        sample = [[block] for block in chip.conditions.sample if block in blocks]
        groups = [blocks] if together else sample or chip.gangs.of(launch, len(blocks))
        for group in groups:
            if sample and chip.tape and len(chip.writer) > MAX_RECORDED_EVENTS // 8:
                break
            chip.task.progress(done, len(blocks), "Simulating the blocks")
            done += len(group)
            teams = [[CoreId(launch, b, *role[1:]) for role in roles] for b in group]
            placed = [
                (name, role[0])
                for team in teams
                for name, role in zip(team, roles, strict=True)
            ]
            for name, part in placed:
                chip.core_number(name, in_order=not self._is_pipelined(part))
            if together or len(group) == 1:
                run({(name,): part for name, part in placed})
                continue
            chip.writer.done.append(chip.writer.take())
            try:
                run(
                    dict(
                        zip(
                            zip(*teams, strict=True), [r[0] for r in roles], strict=True
                        )
                    )
                )
            except Diverged as diverged:
                chip.gangs.split(launch, group, diverged.keys)
                raise
            spread_events(chip, teams)
        # Of a split kernel's results, each half computes some and leaves the others.
        return [
            next((v for v in reversed(values) if not is_undefined(v)), values[0])
            for values in zip(*(returned[p] for p in parts if returned[p]), strict=True)
        ]

    def _is_pipelined(self, function: Operation) -> bool:
        return function.attributes["sym_name"] in self.chip.conditions.pipelined

    def _roles(
        self, parts: Sequence[Operation]
    ) -> list[tuple[Operation, str, int | None]]:
        """The cores of one block. A cube core has two vector cores.

        Both always run. But code that never asks which it is on is meant to run once,
        until the compiler has shared it out or limited it to one.
        """
        *cube, last = parts
        kind = word(last, "hivm.func_core_type")
        kind = "vector" if cube else {"AIC": "cube", "AIV": "vector"}.get(kind, "core")
        if cube:
            is_final = self.chip.conditions.sub_blocks_bound or self._is_pipelined(last)
            both = is_final or _is_halved(last)
        else:
            is_mixed = last.attributes.get("mix_mode") == "mix" and kind == "core"
            both = is_mixed and _is_halved(last)
        return [
            *((part, "cube", None) for part in cube),
            *((last, kind, half) for half in ((0, 1) if both else (None,))),
        ]

    def _block_count(self, parts: Sequence[Operation], ops: Sequence[Operation]) -> int:
        conditions = self.chip.conditions
        if not any(op.name == "hivm.hir.get_block_idx" for op in ops):
            return conditions.launch.programs if conditions.triton else 1
        for loop in ops:  # each core loops over its share of the programs
            if "autoblockify.subloop" in loop.attributes:
                cores = getattr(loop.operands[2].owner, "attributes", {}).get("value")
                return min(conditions.launch.programs, cores or MAX_BLOCKS)
        # A split kernel loses the count, but the kernels inlined into it still have it.
        for functions in (parts, self.program.module.functions.values()):
            stated = [f.attributes.get("hacc.block_dim", 0) for f in functions]
            if count := max(stated):
                if not 0 < count <= MAX_BLOCKS:
                    raise UnsupportedError(f"{count:,} blocks cannot be launched")
                return int(count)
        if conditions.launch.programs > 1 or conditions.triton:
            return conditions.launch.programs
        return conditions.default_blocks

    def _in_memory(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        """Whatever a kernel is handed to write into is global memory."""
        placed = list(arguments)
        for index, value in enumerate(arguments):
            if isinstance(value, Buffer):
                value.memory.shared = True
            elif is_undefined(value) and role_of(function, index) in (
                "output",
                "workspace",
            ):
                placed[index] = self.allocate(
                    "GM", value.shape, value.dtype, shared=True
                )
        return placed
