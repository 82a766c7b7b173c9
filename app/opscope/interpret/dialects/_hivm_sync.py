"""HIVM's synchronisation, and the ops by which a core learns who it is."""

from typing import Any

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._registry import ignore, keyword, runs
from opscope.mlir.ir import Operation

ignore(
    "hivm.hir.dcci",
    "hivm.hir.debug",
    "hivm.hir.finish_debug",
    "hivm.hir.free_lock_var",
    "hivm.hir.init_debug",
    "hivm.hir.set_ctrl",
    "hivm.hir.set_ffts_base_addr",
    "hivm.hir.set_mask_norm",
)
runs("hivm.hir.get_block_idx")(lambda m, op: np.int64(m.block))
runs("hivm.hir.get_block_num")(lambda m, op: np.int64(m.blocks))
runs("hivm.hir.get_sub_block_idx")(lambda m, op: np.int64(m.sub_block))
runs("hivm.hir.get_sub_block_num")(lambda m, op: np.int64(m.sub_blocks))
runs("hivm.hir.create_sync_block_lock")(lambda *_: None)
runs("hivm.hir.sync_block_lock")(lambda m, *_: m.hold_lock(True))
runs("hivm.hir.sync_block_unlock")(lambda m, *_: m.hold_lock(False))


def _pipe(op: Operation, name: str) -> str:
    return keyword(op, name).removeprefix("PIPE_")


@runs("hivm.hir.set_flag", "hivm.hir.wait_flag")
def _flag(m: Machine, op: Operation, event: Any = None) -> None:
    if event is None:
        event = keyword(op, "static_event_id").removeprefix("EVENT_ID")
    flag = _pipe(op, "set_pipe"), _pipe(op, "wait_pipe"), int(event)
    if op.name == "hivm.hir.set_flag":
        m.set_flag(*flag)
    else:
        m.wait_flag(*flag, op)


@runs("hivm.hir.pipe_barrier")
def _barrier(m: Machine, op: Operation) -> None:
    if _pipe(op, "pipe") == "ALL":
        m.order("ALL", "ALL")


def _flag_id(op: Operation, operands: tuple[Any, ...]) -> int:
    static = op.attributes.get("static_flag_id")
    return int(operands[0] if static is None else static)


@runs("hivm.hir.sync_block_set")
def _signal(m: Machine, op: Operation, *operands: Any) -> None:
    scope = keyword(op, "tsync_instr_mode", "INTRA_BLOCK_SYNCHRONIZATION")
    scope = scope.removesuffix("_SYNCHRONIZATION")
    m.signal_cores(scope, _flag_id(op, operands), _pipe(op, "tpipe"))


@runs("hivm.hir.sync_block_wait")
def _await(m: Machine, op: Operation, *operands: Any) -> None:
    m.await_cores(_flag_id(op, operands), op)


@runs("hivm.hir.sync_block")
def _meet(m: Machine, op: Operation, *operands: Any) -> None:
    m.meet_cores(keyword(op, "sync_block_mode"), op)
