"""Hand-written HIVM, each kernel with one hazard or with its correct twin."""

import numpy as np
import pytest

from opscope.base import InputError, Settings, Task
from opscope.case import Launch
from opscope.mlir.ir import parse
from opscope.simulate import Conditions, Signature, simulate

HEAD = """!ub = memref<64xf32, #hivm.address_space<ub>>
!gm = memref<64xf32, #hivm.address_space<gm>>
func.func @k(%x: !gm, %y: !gm) attributes {hacc.entry, hacc.block_dim = 2 : i64} {
  %at0 = arith.constant 0 : i64
  %at256 = arith.constant 256 : i64
  %a = hivm.hir.pointer_cast(%at0) : !ub
  %b = hivm.hir.pointer_cast(%at256) : !ub
"""
LOAD = "hivm.hir.load ins(%x : !gm) outs(%a : !ub)"
ABS = "hivm.hir.vabs ins(%a : !ub) outs(%b : !ub)"
STORE = "hivm.hir.store ins(%b : !ub) outs(%y : !gm)"
BARRIER = "hivm.hir.pipe_barrier[<PIPE_ALL>]"
BLOCK = "%block = hivm.hir.get_block_idx -> i64"
X = np.linspace(-1, 1, 64, dtype=np.float32)


def flag(op, source, target, event=0):
    return f"hivm.hir.{op}_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID{event}>]"


def sync(source, target):
    return f"{flag('set', source, target)} {flag('wait', source, target)}"


def run(*lines):
    """The first line of `lines` is line 8."""
    text = HEAD + "\n".join(lines) + "\nreturn\n}"
    module = parse(text, settings=Settings(), task=Task())
    conditions = Conditions(pipelined={"k"}, open_loop_limit=500)
    inputs = [X, np.zeros_like(X)]
    return simulate(module, Signature.of(module), inputs, conditions, task=Task())[0]


@pytest.mark.parametrize(
    "between", [(sync("MTE2", "V"), sync("V", "MTE3")), (BARRIER, BARRIER)]
)
def test_ordered_pipes(between):
    result = run(LOAD, between[0], ABS, between[1], STORE)
    assert not result.hazards
    assert (result.outputs[0] == np.abs(X)).all()


@pytest.mark.parametrize(
    "between",
    ["", "hivm.hir.pipe_barrier[<PIPE_V>]", sync("V", "MTE2"), sync("MTE2", "MTE3")],
)
def test_a_race_names_op_core_addresses_and_line(between):
    (hazard, *_) = run(LOAD, between, ABS, sync("V", "MTE3"), STORE).hazards
    assert (hazard.kind, hazard.addresses) == ("race", "UB bytes 0..255")
    site = hazard.site
    assert (site.op, site.core, site.line) == ("hivm.hir.vabs", "core 0", 10)


def test_a_flag_orders_only_what_came_before_it():
    early, late = flag("set", "MTE2", "V"), flag("wait", "MTE2", "V")
    (hazard,) = run(early, LOAD, late, ABS, BARRIER, STORE).hazards
    assert hazard.kind == "race"


def test_a_wait_for_another_event_never_ends():
    pair = flag("set", "MTE2", "V", 0), flag("wait", "MTE2", "V", 1)
    (hazard,) = run(LOAD, *pair, ABS, BARRIER, STORE).hazards
    assert (hazard.kind, hazard.site.line) == ("deadlock", 10)


def test_two_cores_that_write_equal_values_get_a_note_and_atomics_add_up():
    steps = BLOCK, LOAD, BARRIER, ABS, BARRIER
    stored = run(*steps, STORE)
    (note,) = stored.notes
    assert (stored.hazards, note.kind, note.site.core) == ((), "race", "core 1")
    added = run(*steps, f"{STORE} atomic = <add>")
    assert not added.hazards
    assert (added.outputs[0] == 2 * np.abs(X)).all()


def test_unwritten_data_is_a_hazard_only_if_it_reaches_an_output():
    (hazard,) = run(ABS, BARRIER, STORE).hazards
    assert (hazard.kind, hazard.site.op) == ("uninitialized", "hivm.hir.vabs")
    assert not run(ABS, BARRIER, LOAD, BARRIER, ABS, BARRIER, STORE).hazards


def test_a_store_past_the_end_of_an_argument():
    moved = "memref<64xf32, strided<[1], offset: 8>, #hivm.address_space<gm>>"
    view = (
        "%z = memref.reinterpret_cast %y to offset: [8], sizes: [64], strides: [1] "
        f": !gm to {moved}"
    )
    store = f"hivm.hir.store ins(%a : !ub) outs(%z : {moved})"
    result = run(LOAD, BARRIER, view, store)
    (hazard,) = result.hazards
    assert (hazard.kind, result.finished) == ("out-of-bounds", False)
    assert hazard.addresses == "GM argument 1 bytes 32..287"


@pytest.mark.parametrize(
    "loop",
    [
        "%t = arith.constant true scf.while : () -> () { scf.condition(%t) } "
        "do { scf.yield }",
        "%end = arith.constant 9223372036854775807 : i64 "
        "scf.for %i = %at0 to %end step %at256 : i64 { }",
    ],
)
def test_endless_loops_stop(loop):
    (hazard,) = run(loop).hazards
    assert hazard.kind == "deadlock"


@pytest.mark.parametrize(
    ("source", "expected"), [("%i", 2 * X), ("%c0", np.r_[2 * X[0], [4 * X[0]] * 63])]
)
def test_element_loops_keep_their_order(source, expected):
    loop = f"""%c0 = arith.constant 0 : index %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    scf.for %i = %c0 to %c64 step %c1 {{
      %v = memref.load %a[{source}] : !ub
      %w = arith.addf %v, %v : f32
      memref.store %w, %a[%i] : !ub
    }}"""
    result = run(LOAD, BARRIER, loop, BARRIER, STORE.replace("%b", "%a"))
    assert not result.hazards
    assert (result.outputs[0] == expected).all()


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("rint", [-2, -2, 0, 2, 3]),
        ("round", [-3, -2, 1, 3, 3]),
        ("floor", [-3, -2, 0, 2, 2]),
        ("ceil", [-2, -1, 1, 3, 3]),
        ("trunc", [-2, -1, 0, 2, 2]),
    ],
)
def test_rounding_modes_of_a_cast(mode, expected):
    text = f"""func.func @k(%x: memref<5xf32>, %y: memref<5xi32>) {{
      hivm.hir.vcast ins(%x : memref<5xf32>) outs(%y : memref<5xi32>)
        round_mode = <{mode}>
      return
    }}"""
    module = parse(text, settings=Settings(), task=Task())
    inputs = [np.float32([-2.5, -1.5, 0.5, 2.5, 2.7]), np.zeros(5, np.int32)]
    result, _ = simulate(
        module, Signature.of(module), inputs, Conditions(), task=Task()
    )
    assert result.outputs[0].tolist() == expected


def test_a_triton_kernel_with_the_users_grid_scalars_and_buffers(check_all, kernel):
    launch = Launch.parse("4", "4=1000 5=2.5", "2=1000 3=1010")
    result = check_all(kernel("masked_scale"), launch)
    assert result.passed
    (output,) = result.simulation.outputs
    assert (output[:1000] == result.golden.inputs[0] * np.float32(2.5)).all()
    assert result.simulation.provenance[0].writer([999]).core == "vector core 3"
    assert result.simulation.provenance[0].writer([1000]) is None


def test_a_buffer_that_is_too_short_for_the_grid(check_all, kernel):
    result = check_all(kernel("masked_scale"), Launch.parse("4", "4=1000", "3=999"))
    (hazard,) = result.hazards
    assert (hazard.kind, hazard.pass_name) == ("out-of-bounds", None)
    assert (hazard.site.core, hazard.site.path) == ("core 3", kernel("masked_scale"))


@pytest.mark.parametrize(
    "texts", [("0",), ("1,2,3,4",), ("300,300",), ("", "5"), ("", "", "2=1.5")]
)
def test_launches_that_make_no_sense(texts):
    with pytest.raises(InputError):
        Launch.parse(*texts)


def test_a_hazard_before_any_store_is_still_reported(check_all, kernel):
    result = check_all(kernel("masked_scale"), Launch.parse("1", "4=200", "2=100"))
    assert [hazard.kind for hazard in result.hazards] == ["out-of-bounds"]
