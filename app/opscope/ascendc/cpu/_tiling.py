"""What an operator's tiling function decides for one call."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc._kernel_types import KernelType
from opscope.ascendc._operator import Variant
from opscope.ascendc.cpu._binding import bind, refusal
from opscope.ascendc.cpu._definition import Definition, Port
from opscope.ascendc.cpu._direct import launches
from opscope.ascendc.cpu._host import Host, build_host
from opscope.ascendc.cpu._host_files import has_host, operator_source
from opscope.ascendc.cpu._invocation import Invocation
from opscope.ascendc.keys import KeySet, source_keys
from opscope.ascendc.keys._explain import explain_key
from opscope.ascendc.keys._markers import EntryFunction
from opscope.ascendc.tiling._data import DecodedMember, decode_tiling
from opscope.ascendc.tiling._members import StructLayout
from opscope.ascendc.tiling._structs import tiling_structs
from opscope.base import InputError, Problem, Settings, Task, reused
from opscope.case import MAX_BLOCKS, Case, CompileOptions
from opscope.cpp import SourceCache, read_source
from opscope.opinfo import Tensor
from opscope.socs import FORMATS

NO_DATA = (
    "The tiling data is empty or all zero: is SaveToBuffer or SetDataSize missing?"
)
_FORMAT_NAMES = {
    number: name.removeprefix("FORMAT_") for name, number in FORMATS.items()
}


@dataclass(frozen=True, eq=False)
class OperatorTiling:
    """`source` has the call's dtypes as its variant, for which `keys` are built."""

    call: Invocation
    source: KernelSource
    keys: KeySet
    key: int
    block_dim: int
    workspaces: tuple[int, ...] = ()
    data: bytes = b""
    struct: StructLayout | None = None
    clears_outputs: bool = False
    notes: tuple[str, ...] = ()
    template: str = ""  # the entry's arguments in a direct launch
    built_as: KernelType | None = None

    @property
    def kernel_type(self) -> KernelType | None:
        """As it was built; before that, as declared."""
        key = self.keys.find(self.key)
        return self.built_as or (key.typing.declared if key else None)

    @property
    def members(self) -> tuple[DecodedMember, ...]:
        return decode_tiling(self.struct, self.data).values if self.struct else ()

    @property
    def key_fields(self) -> str:
        key = self.keys.find(self.key)
        return self.keys.describe_fields(key) if key else ""

    @property
    def missing_key(self) -> Problem | None:
        if self.keys.find(self.key) or not self.keys.keys:
            return None
        found = explain_key(self.keys, self.key)
        built = ", ".join(str(key.value) for key in self.keys.keys[:8])
        more = ", …" * (len(self.keys.keys) > 8)
        entry = self.keys.entries[0].place if self.keys.entries else None
        path, line = found.place or entry or (self.source.entry, None)
        message = (
            f"tiling picks key {self.key}, which is not built: {found.reason} "
            f"(the kernel has {built}{more})"
        )
        return Problem("error", message, path, line, rule="missing-key")

    @property
    def problem(self) -> Problem | None:
        """Why this tiling cannot be launched."""
        if 0 < self.block_dim <= MAX_BLOCKS:
            return self.missing_key
        unset = "; is SetBlockDim missing?" * (not self.block_dim)
        message = f"tiling asks for {self.block_dim} blocks, which cannot be launched"
        return Problem(
            "error", message + unset, self.source.folder, None, rule="tiling"
        )

    @property
    def summary(self) -> str:
        fields = f" ({self.key_fields})" * bool(self.key_fields)
        cores = f"{self.block_dim} core{'s' * (self.block_dim != 1)}"
        if (kind := self.kernel_type) and kind.split and kind.cube:
            vectors = self.block_dim * kind.vector
            cores = cores.replace("core", "cube core")
            cores += f" and {vectors} vector core{'s' * (vectors != 1)}" * bool(vectors)
        what = f"key {self.key}{fields}" if self.call.definition.has_tiling else ""
        return f"{what or self.call.definition.name + self.template} on {cores}"

    def to_json(self) -> dict[str, Any]:
        problem = self.problem
        return {
            "key": str(self.key),
            "block_dim": self.block_dim,
            "kernel_type": self.kernel_type and self.kernel_type.name,
            "workspace_bytes": list(self.workspaces),
            "struct": self.struct and self.struct.name,
            "fields": _nested(self.members),
            "data_hex": self.data.hex(),
            "inputs": [x.to_json() for x in self.call.inputs],
            "outputs": [y.to_json() for y in self.call.outputs if y.port >= 0],
            "problems": [problem.to_json()] if problem else [],
            "notes": [*self.call.notes, *self.notes],
        }


def _nested(members: tuple[DecodedMember, ...]) -> dict[str, Any]:
    """An array is a list, and a struct's fields have dotted names."""
    fields: dict[str, Any] = {}
    for member in members:
        if array := re.fullmatch(r"(.*)\[\d+\]", member.name):
            fields.setdefault(array[1], []).append(member.value)
        else:
            fields[member.name] = member.value
    return fields


def variant_source(source: KernelSource, call: Invocation) -> KernelSource:
    definition = call.definition
    tensors = (
        Tensor(port.name, is_output, dtype.name, _FORMAT_NAMES[call.format_of(port)])
        for is_output, ports in ((False, definition.inputs), (True, definition.outputs))
        for port in ports
        if (dtype := call.dtype_of(port))
    )
    return replace(source, variant=Variant(tuple(tensors)))


def keys_of(source: KernelSource, task: Task) -> KeySet:
    return reused(
        (KeySet, source.entry, source.variant),
        lambda: source_keys(source, SourceCache(source.case.unsaved), task),
    )


def host_struct(structs: Mapping[str, StructLayout], op: str, key: int) -> Any:
    return structs.get(f"{op}_{key}") or structs.get(op)


def _struct(
    host: Host, source: KernelSource, keys: KeySet, found: Any, task: Task
) -> StructLayout | None:
    """By the host's macros, or else as the plain struct is laid out in the source."""
    key = keys.find(found["key"])
    named = re.search(r"T = ([^;\]]+)", found["struct"])
    name = named[1] if named else key.tiling_struct if key else None
    if layout := not named and host_struct(
        host.structs, host.definition.name, found["key"]
    ):
        return layout  # type: ignore[no-any-return]
    if not name:
        return None
    layouts = tiling_structs(source, name, task=task).layouts
    plain = name.rpartition("::")[2]
    alike = (
        v for known, v in layouts.items() if known.rpartition("::")[2] == plain and v
    )
    return layouts.get(name) or next(alike, None)


def tile(host: Host, call: Invocation, *, task: Task) -> OperatorTiling:
    """A refusal is a `CompileError` with the operator's own message and line."""
    case = host.source.case
    reply = host.step("tile", call.request(case.golden_options), task)
    if (found := reply.result) is None:
        raise refusal("tiling", host, call, reply.errors)
    source = variant_source(host.source, call)
    keys = keys_of(source, task)
    notes = [
        f"{e.path and e.path.name}:{e.line} logs: {e.message}" for e in reply.errors
    ]
    if names := ", ".join(reply.own_figures):
        notes.append(
            f"The sizes from {names} are Opscope's, so CANN may tile otherwise."
        )
    if case.compile_options.block_dim != CompileOptions().block_dim:
        notes.append("--block-dim is not used: the tiling function chooses the blocks.")
    if found["blocks"] > host.platform.cores:
        notes.append(f"Its {found['blocks']} blocks share {host.platform.cores} cores.")
    if not found["data"].strip("0") and host.structs:
        notes.append(NO_DATA)
    if (socs := host.definition.socs) and source.soc.short_name not in socs:
        notes.append(
            f"The OpDef is for {', '.join(socs)}, not {source.soc.short_name}."
        )
    return OperatorTiling(
        call,
        source,
        keys,
        found["key"],
        found["blocks"],
        tuple(found["workspaces"]),
        bytes.fromhex(found["data"]),
        reused(
            (keys_of, source.variant, found["key"], found["struct"]),
            lambda: _struct(host, source, keys, found, task),
        ),
        found["needs_atomic"],
        tuple(notes),
    )


def entry_function(source: KernelSource, keys: KeySet) -> EntryFunction:
    op = source.operator and source.operator.op
    asked = (source.case.golden_options.entry or "").partition("<")[0]
    named = [
        e for e in keys.entries if e.name == (asked or (op and op.kernel_function))
    ]
    if len(entries := named or (() if asked else keys.entries)) == 1:
        return entries[0]
    names = ", ".join(entry.name for entry in keys.entries)
    cause = f"has the kernels {names}; choose one (--entry)"
    raise InputError(cause if names else "has no __global__ function", source.entry)


def direct_launch(
    call: Invocation, source: KernelSource, keys: KeySet
) -> OperatorTiling:
    """As the file's own launch asks, where the Case leaves that open."""
    case, name = source.case, call.definition.name
    text = case.unsaved.get(source.entry) or read_source(source.entry)
    found = launches(text, name)
    _, bracket, given = (case.golden_options.entry or "").partition("<")
    forms = [bracket + given] if given else [*dict.fromkeys(form for form, _ in found)]
    if len(forms) > 1:
        known = ", ".join(name + form for form in forms)
        raise InputError(f"launches {known}; choose one (--entry)", source.entry)
    blocks, own = case.compile_options.block_dim, {count for _, count in found}
    notes = []
    if blocks == CompileOptions().block_dim and len(own) == 1 and own - {None, blocks}:
        blocks = own.pop() or 0
        notes.append(
            f"It ran as {blocks} block{'s' * (blocks != 1)}, as its file asks."
        )
    return OperatorTiling(
        call, source, keys, 0, blocks, notes=tuple(notes), template="".join(forms)
    )


def tile_case(case: Case, *, settings: Settings, task: Task) -> OperatorTiling:
    """Publishes the `Definition` first, since that says what may be given."""
    source = operator_source(case)
    if not has_host(source):
        keys = keys_of(source, task)
        entry = entry_function(source, keys)
        task.publish(Definition(entry.name, tuple(map(Port, entry.parameters))))
        message = f"has no host code in op_host/, so {entry.name} is launched directly"
        raise InputError(message, source.entry)
    host = build_host(source, settings=settings, task=task)
    task.publish(host.definition)
    return tile(host, bind(host, task=task), task=task)
