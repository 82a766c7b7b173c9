"""The litmus programs, as bare events, as HIVM and as Ascend C."""

import numpy as np
import pytest
from tests.ascendc.cpu.running import run_body
from tests.chip.litmus import HARMLESS, RIGHT, WRONG

from opscope.base import Settings, Task, has_tool
from opscope.chip import (
    EVENT,
    PIPES,
    CoreId,
    EventKind,
    Footprint,
    Scope,
    Site,
    Trace,
    find_hazards,
)
from opscope.mlir.ir import parse
from opscope.simulate import Conditions, Signature, simulate

CORES = {
    "0": CoreId(1, 0, "vector"),
    "1": CoreId(1, 1, "vector"),
    "cube": CoreId(1, 0, "cube"),
    "v0": CoreId(1, 0, "vector", 0),
    "v1": CoreId(1, 0, "vector", 1),
}
PIPE_OF = {"load": "MTE2", "abs": "V", "store": "MTE3", "add": "MTE3", "product": "FIX"}


def as_events(litmus):
    """The findings, and the mark of each line."""
    rows, marks, values = [], [], dict.fromkeys("xyz", "given")

    def emit(kind, pipe="S", peer=0, target=0, footprint=0, address=0):
        pipe, peer = (p if isinstance(p, int) else PIPES.index(p) for p in (pipe, peer))
        line = len(marks) - 1
        rows.append((kind, pipe, peer, core, line, line, target, footprint, address))

    def touch(kind, pipe, name):
        in_ub = name in "abc"
        memory, slot = (0, "abc".index(name)) if in_ub else (1 + "xyz".index(name), 0)
        emit(kind, pipe, 0, memory, pipe == "S", 256 * slot)

    # Each core runs up to its next wait for the others; the waits come a round later.
    rounds = []
    for core, steps in enumerate(litmus.cores.values()):
        turn = 0
        for words, mark in steps:
            if words == ["meet"]:
                rounds += [
                    (turn, core, ["barrier", "ALL"], ""),
                    (turn, core, words, ""),
                ]
                words = ["await", "-1"]
            turn += words[0] == "await"
            rounds.append((turn, core, words, mark))
    for step in sorted(rounds, key=lambda row: row[:2]):
        _, core, (name, *rest), mark = step
        marks.append(mark)
        if name in PIPE_OF:
            target, *source = rest
            value = name * (name == "abs") + values.get("".join(source), "product")
            kind = EventKind.ATOMIC if name == "add" else EventKind.WRITE
            if name == "store" and values[target] == value + "stored":
                kind = EventKind.REWRITE
            values[target] = value + "stored" * (name == "store")
            if source:
                touch(EventKind.READ, PIPE_OF[name], source[0])
            touch(kind, PIPE_OF[name], target)
        elif name in ("get", "put"):
            touch(EventKind.READ if name == "get" else EventKind.WRITE, "S", rest[0])
        elif name in ("set", "wait"):
            emit(EventKind[name.upper()], *rest[:2], *map(int, rest[2:]))
        elif name == "barrier":
            emit(EventKind.ORDER, rest[0], rest[0])
        elif name == "meet":
            emit(EventKind.SIGNAL, "ALL", Scope.ALIKE, -1)
        elif name == "signal":
            emit(EventKind.SIGNAL, rest[0], Scope.PARTNERS, int(rest[1]))
        else:
            emit(EventKind.AWAIT, target=int(rest[0]))
    events, cores = np.array(rows, EVENT), [CORES[name] for name in litmus.cores]
    trace = Trace(
        events,
        cores,
        [("UB", False), *((name, True) for name in "xyz")],
        [Footprint(256), Footprint(4)],
        lambda i: Site("", str(cores[events[i]["core"]]), line=events[i]["site"]),
    )
    return *find_hazards(trace), marks


TYPES = """!ub = memref<64xf32, #hivm.address_space<ub>>
!gm = memref<64xf32, #hivm.address_space<gm>>
!cc = memref<64xf32, #hivm.address_space<cc>>"""
FLAG = "[<PIPE_{0}>, <PIPE_{1}>, <EVENT_ID{2}>]"
HIVM = {
    "load": "hivm.hir.load ins(%{1} : !gm) outs(%{0} : !ub)",
    "abs": "hivm.hir.vabs ins(%{1} : !ub) outs(%{0} : !ub)",
    "store": "hivm.hir.store ins(%{1} : !ub) outs(%{0} : !gm)",
    "add": "hivm.hir.store ins(%{1} : !ub) outs(%{0} : !gm) atomic = <add>",
    "get": "memref.load %{0}[%first] : !ub",
    "put": "memref.store %one, %{0}[%first] : !ub",
    "product": "linalg.fill ins(%one : f32) outs(%l0c : !cc) "
    "hivm.hir.pipe_barrier[<PIPE_ALL>] "
    "hivm.hir.fixpipe ins(%l0c : !cc) outs(%{0} : !gm)",
    "set": "hivm.hir.set_flag" + FLAG,
    "wait": "hivm.hir.wait_flag" + FLAG,
    "barrier": "hivm.hir.pipe_barrier[<PIPE_{0}>]",
    "signal": "hivm.hir.sync_block_set[<{kind}>, <PIPE_{0}>, <PIPE_S>] flag = {1}",
    "await": "hivm.hir.sync_block_wait[<{kind}>, <PIPE_S>, <PIPE_S>] flag = {0}",
    "meet": "hivm.hir.sync_block[<ALL_VECTOR>, 1 : i64] tvector_pipe = <PIPE_MTE3>",
}


def as_ir(litmus):
    if not has_tool("bishengir-opt", Settings()):
        pytest.skip("the Ascend compiler has no wheel for this platform")
    lines = [(line, "") for line in TYPES.splitlines()]
    functions = {"k": ["0", "1"]}
    if "cube" in litmus.cores:
        functions = {"k_mix_aic": ["cube"], "k_mix_aiv": ["v0", "v1"]}
    for name, cores in functions.items():
        kind = "CUBE" if "cube" in cores else "VECTOR"
        index = "get_sub_block_idx" if "v0" in cores else "get_block_idx"
        head = (
            f"func.func @{name}(%x: !gm, %y: !gm, %z: !gm) attributes {{hacc.entry, "
            f"hivm.func_core_type = #hivm.func_core_type<AI{kind[0]}>, "
            f"hacc.block_dim = {2 if '1' in litmus.cores else 1} : i64"
            f"{', hivm.part_of_mix' * (name != 'k')}}} "
            f"{{ %me = hivm.hir.{index} -> i64 "
            "%first = arith.constant 0 : index %one = arith.constant 1.0 : f32 "
        )
        for n, buffer in enumerate("abc"):
            head += f"%at{n} = arith.constant {256 * n} : i64 "
            head += f"%{buffer} = hivm.hir.pointer_cast(%at{n}) : !ub "
        lines.append((head + "%l0c = hivm.hir.pointer_cast(%at0) : !cc", ""))
        for core, predicate in zip(cores, ("eq", "ne"), strict=False):
            test = f"%{predicate} = arith.cmpi {predicate}, %me, %at0 : i64"
            lines.append((f"{test} scf.if %{predicate} {{", ""))
            for (step, *rest), mark in litmus.cores.get(core, ()):
                lines.append((HIVM[step].format(*rest, 0, kind=kind), mark))
            lines.append(("}", ""))
        lines.append(("return }", ""))
    texts, marks = zip(*lines, strict=True)
    module = parse("\n".join(texts), settings=Settings(), task=Task())
    inputs = [np.linspace(-n, n, 64, dtype=np.float32) for n in (1, 2, 3)]
    signature = Signature.of(module, next(iter(functions)))
    conditions = Conditions(pipelined=set(functions))
    run, _ = simulate(module, signature, inputs, conditions, task=Task())
    return list(run.hazards), list(run.notes), ["", *marks]


ASCEND_C = {
    "load": "DataCopy({0}, {1}, 64);",
    "abs": "Abs({0}, {1}, 64);",
    "store": "DataCopy({0}, {1}, 64);",
    "add": "SetAtomicAdd<float>(); DataCopy({0}, {1}, 64); SetAtomicNone();",
    "get": "{0}.GetValue(0);",
    "put": "{0}.SetValue(0, 1.0f);",
    "set": "SetFlag<HardEvent::{0}_{1}>({2});",
    "wait": "WaitFlag<HardEvent::{0}_{1}>({2});",
    "barrier": "PipeBarrier<PIPE_{0}>();",
    "meet": "SyncAll();",
    "signal": "CrossCoreSetFlag<2, PIPE_{0}>({1});",
    "await": "CrossCoreWaitFlag({0});",
    "product": "Product({0});",
}
PRODUCT = (
    "{ LocalTensor<half> p(TPosition::A2, 0, 256), q(TPosition::B2, 0, 256); "
    "LocalTensor<float> r(TPosition::CO1, 0, 256); "
    "Fill(p, {1, 1, 0, 1}); Fill(q, {1, 1, 0, 1}); PipeBarrier<PIPE_ALL>(); "
    "Mmad(r, p, q, {16, 16, 16, 3, false, true}); "
    "Fixpipe(y, r, FixpipeParamsV220(16, 4, 16, 16, false, NoQuant, 0, 1, 0, 0, 3)); }"
)


def as_ascend_c(litmus):
    is_mixed = "cube" in litmus.cores
    head = "LocalTensor<float> " + ", ".join(
        f"{name}(TPosition::VECCALC, {256 * n}, 64)" for n, name in enumerate("abc")
    )
    lines = [(f"{head};", ""), (f"#define Product(y) {PRODUCT}", "")]
    for core, steps in litmus.cores.items():
        own = f"g_coreType == AIV && GetBlockIdx() == {core[-1]}"
        lines.append((f"if ({'g_coreType == AIC' if core == 'cube' else own}) {{", ""))
        lines += [(ASCEND_C[w[0]].format(*w[1:], 0), mark) for w, mark in steps]
        lines.append(("}", ""))
    texts, marks = zip(*lines, strict=True)
    tensors = {
        name: np.linspace(-n, n, 64, dtype="f") for n, name in enumerate("xyz", 1)
    }
    result = run_body(
        "\n".join(texts),
        tensors,
        cores="__mix__(1, 2)" * is_mixed,
        block_dim=1 if is_mixed else len(litmus.cores),
        auto_sync="off",
    )
    return list(result.run.hazards), list(result.run.notes), ["", "", *marks]


producers = pytest.mark.parametrize("produce", [as_events, as_ir, as_ascend_c])


def assert_found(findings, litmus, marks):
    (finding,) = findings
    # A running core finds for itself that it waits for ever.
    assert finding.breach.name.replace("STUCK", "NEVER_SET") == litmus.breach
    sides = [finding.access, finding.other]
    found = [marks[side.site.line] for side in sides if side]
    expected = ["!", "^"][: 1 + ("^" in marks)]
    if litmus.breach == "CORES" and not litmus.remedy:  # either core may come first
        assert sorted(found) == expected
    else:
        assert (found, finding.remedy) == (expected, litmus.remedy)
    owners = {
        mark: str(CORES[core])
        for core, steps in litmus.cores.items()
        for _, mark in steps
    }
    if not finding.site.path:  # Ascend C has its own names for cores
        assert [side.site.core for side in sides if side] == [owners[m] for m in found]


@producers
@pytest.mark.parametrize("name", RIGHT)
def test_right(produce, name):
    assert produce(RIGHT[name])[:2] == ([], [])


@producers
@pytest.mark.parametrize("name", HARMLESS)
def test_harmless(produce, name):
    hazards, notes, marks = produce(HARMLESS[name])
    assert not hazards
    assert_found(notes, HARMLESS[name], marks)


@producers
@pytest.mark.parametrize("name", WRONG)
def test_wrong(produce, name):
    hazards, _, marks = produce(WRONG[name])
    assert_found(hazards, WRONG[name], marks)
