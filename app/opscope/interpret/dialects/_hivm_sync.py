"""HIVM's synchronisation, and the ops by which a core learns who it is."""

from typing import Any

import numpy as np

from opscope.chip import Scope
from opscope.interpret._lanes import as_array
from opscope.interpret._machine import Machine
from opscope.interpret._registry import Step, builds, ignore, keyword, runs
from opscope.mlir.ir import Operation

_SCOPES = {
    "INTRA_BLOCK_SYNCHRONIZATION": Scope.PARTNERS,
    "INTER_SUBBLOCK_SYNCHRONIZATION": Scope.TWINS,
    "INTER_BLOCK_SYNCHRONIZATION": Scope.ALIKE,
}

ignore(
    "hivm.hir.anchor",
    "hivm.hir.dcci",
    "hivm.hir.debug",
    "hivm.hir.finish_debug",
    "hivm.hir.free_lock_var",
    "hivm.hir.init_debug",
    "hivm.hir.set_ctrl",
    "hivm.hir.set_ffts_base_addr",
    "hivm.hir.set_mask_norm",
)
runs("hivm.hir.get_block_idx")(lambda m, op: as_array(m.block))
runs("hivm.hir.get_block_num")(lambda m, op: np.int64(m.blocks))
runs("hivm.hir.get_sub_block_idx")(lambda m, op: np.int64(m.sub_block))
runs("hivm.hir.get_sub_block_num")(lambda m, op: np.int64(m.sub_blocks))
runs("hivm.hir.create_sync_block_lock")(lambda *_: None)
runs("hivm.hir.sync_block_lock")(lambda m, *_: m.hold_lock(True))
runs("hivm.hir.sync_block_unlock")(lambda m, *_: m.hold_lock(False))


def _pipe(op: Operation, name: str) -> str:
    return keyword(op, name).removeprefix("PIPE_")


@builds("hivm.hir.set_flag", "hivm.hir.wait_flag")
def _flag(op: Operation) -> Step:
    pipes = _pipe(op, "set_pipe"), _pipe(op, "wait_pipe")
    static = int(keyword(op, "static_event_id", "0").removeprefix("EVENT_ID"))
    if op.name == "hivm.hir.set_flag":
        return lambda m, op, event=static: m.set_flag(*pipes, int(event), op)
    return lambda m, op, event=static: m.wait_flag(*pipes, int(event), op)


@builds("hivm.hir.pipe_barrier")
def _barrier(op: Operation) -> Step:
    pipe = _pipe(op, "pipe")
    return lambda m, op: m.order(pipe, pipe, op)


def _flag_id(op: Operation, operands: tuple[Any, ...]) -> int:
    static = op.attributes.get("static_flag_id")
    return int(operands[0] if static is None else static)


@runs("hivm.hir.sync_block_set")
def _signal(m: Machine, op: Operation, *operands: Any) -> None:
    scope = _SCOPES.get(keyword(op, "tsync_instr_mode"), Scope.PARTNERS)
    m.signal_cores(scope, _flag_id(op, operands), _pipe(op, "tpipe"), op)


@runs("hivm.hir.sync_block_wait")
def _await(m: Machine, op: Operation, *operands: Any) -> None:
    m.await_cores(_flag_id(op, operands), op)


@runs("hivm.hir.sync_block")
def _meet(m: Machine, op: Operation, *operands: Any) -> None:
    m.meet_cores(keyword(op, "sync_block_mode"), op)
