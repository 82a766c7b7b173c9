"""Known verdicts, traces and offsets for the torch dialect. `mm` is [2,3,4]."""

import pytest
from tests.tools.fusion.epilogues import TorchKernel

from opscope.base import Settings, Task
from opscope.tools.fusion import RULES, explain_fusion

FULL = "b*M*N + row*N + col"


def explain(kernel, *results):
    return explain_fusion(kernel.text(*results), settings=Settings(), task=Task())


def add(kernel, x, y, **options):
    return kernel.op("add.Tensor", x, y, 1, **options)


def offsets(explanation):
    return [(load.name, load.offset) for load in explanation.inputs]


def biased(k):
    return add(k, k.mm, k.input("bias", [4]))


@pytest.mark.parametrize(
    ("build", "trace"),
    [
        (lambda k: [k.op("relu", k.mm)], "D1 U2"),
        (lambda k: [k.op("relu", biased(k))], "D3 U4 D1 U2"),
        (lambda k: [add(k, k.input("r", [2, 3, 4]), k.mm)], "D3 U2"),
        (lambda k: [add(k, k.mm, k.op("relu", k.mm))], "D1 D3 U1 U2"),
        (lambda k: [t := biased(k), k.op("relu", t)], "D3 U4 D1 U2 U2"),
    ],
)
def test_traces(build, trace):
    k = TorchKernel()
    (found,) = explain(k, *build(k))
    rules = [step.rule for step in found.steps if RULES[step.rule].tag == "topology"]
    assert (found.fusible, " ".join(rules), found.remaining) == (True, trace, ())


def test_each_broadcast_is_indexed_by_the_inputs_own_strides():
    expected = {
        (2, 3, 4): FULL,
        (3, 4): "row*N + col",
        (4,): "col",
        (1, 1, 4): "col",
        (3, 1): "row",
        (2, 3, 1): "b*M + row",
        (2, 1, 4): "b*N + col",
        (): "0",
    }
    k = TorchKernel()
    value = k.mm
    for number, shape in enumerate(expected):
        value = add(k, value, k.input(f"x{number}", shape))
    (found,) = explain(k, value)
    assert {load.shape: load.offset for load in found.inputs} == expected


@pytest.mark.parametrize(
    ("shape", "offset"),
    [((3, 4), "row*N + col"), ((6, 2, 3, 4), "b0*B1*M*N + b1*M*N + row*N + col")],
)
def test_other_ranks(shape, offset):
    k = TorchKernel(shape)
    (found,) = explain(k, add(k, k.mm, k.input("r", shape)))
    assert offsets(found) == [("%r", offset)]


def test_an_input_used_twice_behind_side_ops_is_loaded_once():
    k = TorchKernel()
    r, s = k.input("r", [2, 3, 4]), k.input("s", [3, 1])
    side = k.op("exp", add(k, r, s))
    (found,) = explain(k, k.op("mul.Tensor", add(k, k.mm, r), side))
    assert offsets(found) == [("%r", FULL), ("%s", "row")]
    assert [statement.place for statement in found.code].count("load") == 2


def test_an_input_read_at_two_coordinates_is_loaded_twice():
    k = TorchKernel((4, 4))
    v = k.input("v", [4])
    column = k.op("unsqueeze", v, 1, shape=[4, 1])
    (found,) = explain(k, add(k, add(k, k.mm, v), column))
    assert offsets(found) == [("%v", "row"), ("%v", "col")]


def test_the_first_output_stays_in_a_register_and_the_others_are_stored():
    k = TorchKernel()
    before = biased(k)
    (found,) = explain(k, k.op("relu", before), before)
    assert [(str(statement), statement.place) for statement in found.code] == [
        ("r0: f32 = %bias[col]", "load"),
        ("r1: f32 = mm + r0", "register"),
        ("r2: f32 = max(r1, 0)", "register"),
        ("out0 = r2", "result"),
        (f"out1[{FULL}] = r1", "store"),
    ]


@pytest.mark.parametrize(
    ("op", "operands", "shape"),
    [
        ("transpose.int", (1, 2), (2, 4, 3)),
        ("sum.dim_IntList", ([2], True, None), (2, 3, 1)),
        ("slice.Tensor", (2, 0, 2, 1), (2, 3, 2)),
        ("softmax.int", (-1, None), (2, 3, 4)),
        ("view", ([6, 4],), (6, 4)),
        ("broadcast_to", ([5, 2, 3, 4],), (5, 2, 3, 4)),
        ("bernoulli", (None,), (2, 3, 4)),
    ],
)
def test_the_first_blocker_and_the_part_before_it(op, operands, shape):
    k = TorchKernel()
    blocked = k.op(op, biased(k), *operands, shape=shape)
    line = len(k.lines) + 1
    (found,) = explain(k, k.op("flip", k.op("relu", blocked), [0]))
    assert found.blocker.source.op == f"torch.aten.{op}"
    assert found.blocker.source.line == line
    assert [source.op for source in found.fused] == ["torch.aten.add.Tensor"]
    assert offsets(found) == [("%bias", "col")]
    assert {n.op for n in found.remaining} == {
        "matmul",
        "down",
        "other",
        "up",
        "output",
    }


def test_a_square_transpose_of_the_result_blocks_and_one_of_an_input_does_not():
    k = TorchKernel((4, 4))
    (found,) = explain(k, add(k, k.mm, k.op("t", k.input("r", [4, 4]))))
    assert (found.fusible, offsets(found)) == (True, [("%r", "col*M + row")])
    (found,) = explain(k, add(k, k.mm, k.op("t", k.mm)))
    assert "needs element (d1, d0)" in found.blocker.reason


def test_an_implicit_broadcast_of_the_result_blocks():
    k = TorchKernel((1, 4))
    (found,) = explain(k, add(k, k.mm, k.input("r", [3, 4])))
    assert "needs element (0, d1)" in found.blocker.reason


def test_the_op_that_takes_a_list_is_the_blocker():
    k = TorchKernel()
    (found,) = explain(k, k.op("cat", [k.mm, k.mm], 0, shape=(4, 3, 4)))
    assert found.blocker.source.op == "torch.aten.cat"


def test_dead_ops_and_ops_on_the_shape_alone_do_not_block():
    k = TorchKernel()
    k.op("flip", k.mm, [0])
    ones = k.op("ones_like", k.mm, *[None] * 5)
    (found,) = explain(k, k.op("maximum", k.mm, ones))
    assert (found.fusible, found.inputs) == (True, ())
    assert "N3" in [step.rule for step in found.steps]


def test_a_reduction_on_the_side_is_just_an_input():
    k = TorchKernel()
    total = k.op("sum.dim_IntList", k.arguments[0], [2], True, None, shape=(2, 3, 1))
    (found,) = explain(k, k.op("div.Tensor", k.mm, total))
    assert (found.fusible, offsets(found)) == (True, [(total, "b*M + row")])


def test_a_residual_block_has_two_epilogues_that_do_not_wait_for_each_other():
    k = TorchKernel((3, 4))
    hidden = k.op("relu", k.mm)
    weights, bias = k.input("w", [4, 4]), k.input("bias", [4])
    second = k.op("linear", hidden, weights, bias, shape=(3, 4))
    one, two = explain(k, add(k, second, hidden))
    assert (one.fusible, one.inputs) == (True, ())
    assert [source.result for source in one.next_matmuls] == [second]
    assert offsets(two) == [("%bias", "col"), (hidden, "row*N + col")]


def test_addmm_is_a_matmul_and_a_scaled_bias():
    k = TorchKernel((3, 4))
    result = k.op("addmm", k.input("c", [3, 1]), *k.arguments[:2], 2, 3, shape=(3, 4))
    _, found = explain(k, result)
    assert [statement.expression for statement in found.code[:2]] == [
        "%c[row]",
        "3 * mm + 2 * r0",
    ]


def test_equal_dynamic_sizes_are_a_stated_assumption():
    k = TorchKernel((None, 4))
    value = add(k, k.mm, k.input("r", [None, 4]), shape=(None, 4))
    (found,) = explain(k, add(k, value, k.input("bias", [4]), shape=(None, 4)))
    assert found.fusible
    assert found.assumptions == ("axis 0 of %r has the size M at run time",)


def test_a_long_epilogue_works_and_one_past_the_limit_is_refused(cli, tmp_path):
    k = TorchKernel()
    values = [k.mm]
    for _ in range(501):
        values.append(k.op("tanh", values[-1]))
    assert len(explain(k, values[500])[0].code) == 501
    (tmp_path / "long.mlir").write_text(k.text(values[501]))
    result = cli("fusion", tmp_path / "long.mlir")
    assert result.exit_code == 2
    assert "long.mlir:2:" in result.stderr
    assert "limit of 500" in result.stderr
