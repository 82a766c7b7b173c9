"""Whole models with rounding noise on both sides."""

import numpy as np
import pytest
from tests.tools.triage.models import ARCHITECTURES, BFLOAT16, VIEWS, Model, write

from opscope.base import Task
from opscope.case import Case, Criteria
from opscope.tools.triage import _triage, triage


class InProcess:
    def map(self, function, items, *, task):
        yield list(enumerate(map(function, items)))


@pytest.fixture
def run(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(_triage, "LocalExecutor", InProcess)  # spares a second a run

    def run(golden, actual, view="tensors", **rule):
        root = tmp_path_factory.mktemp("model")
        golden, actual = (
            write(golden, root / "g", view),
            write(actual, root / "a", view),
        )
        return triage(
            Case(actual, golden=golden, criteria=Criteria(**rule)), task=Task()
        )

    return run


@pytest.mark.parametrize("dtypes", [(np.float16, np.float16), (BFLOAT16, np.float32)])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_right_model_passes(run, architecture, dtypes):
    model = Model(1, architecture, *dtypes, depth=2)
    result = run(model.golden(), model.actual())
    assert result.verdict == "pass", result.report()


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize(
    ("op", "fault"), [(0, "scale 3%"), (15, "nan"), (19, "row"), (27, "bias 5%")]
)
def test_the_faulty_op_is_named_and_later_ones_inherit(run, view, op, fault):
    model = Model(2, "transformer", np.float16, np.float16, depth=2)
    result = run(model.golden(), model.actual(op, fault), view)
    culprit = result.first_divergence
    assert int(culprit.pair.op[:3]) == op
    assert result.first_mismatch is culprit
    wake = [r for r in result.rows[culprit.index + 1 :] if r.status == "failed"]
    assert {row.finding for row in wake} == {"inherits an earlier error"}
    assert ("statistics were compared" in result.headline) == (view == "statistics")


def test_a_second_fault_is_not_taken_for_the_wake_of_the_first(run):
    model = Model(2, "relu", np.float16, np.float16)
    ops = model.actual(1, "noise 3%")
    name, inputs, output = ops[-1]
    ops[-1] = name, inputs, output * np.nan
    blamed = [
        r.pair.op for r in run(model.golden(), ops).rows if r.origin == "introduced"
    ]
    assert blamed == ["001_relu", name]


def test_the_users_rule_makes_no_allowance(run):
    model = Model(1, "transformer", np.float16, np.float32, depth=1)
    for view in VIEWS:
        sides = model.golden(), model.actual(), view
        assert run(*sides).passed
        assert run(*sides, rtol=1e-5, atol=0).verdict == "fail"


def test_indices_may_flip_at_ties_but_not_all_be_off_by_one(run):
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 500)).astype("f4")
    y = x.astype(BFLOAT16)
    assert (x.argmax(-1) != y.argmax(-1)).any()
    golden = [("0_argmax", [x], x.argmax(-1))]
    assert run(golden, [("0_argmax", [y], y.argmax(-1))]).passed
    assert run(golden, [("0_argmax", [y], y.argmax(-1) + 1)]).first_divergence


def test_a_gate_may_open_on_one_side_only(run):
    x, gradient, noise = np.random.default_rng(0).normal(size=(3, 200, 200))

    def ops(x):
        inputs = [gradient.astype("f2"), x.astype("f2")]
        return [("0_relu_grad", inputs, inputs[0] * (x > 0))]

    assert run(ops(x), ops(x + 5e-4 * noise)).passed


def test_bfloat16_saved_as_float32_is_judged_as_bfloat16(run):
    model = Model(3, "transformer", BFLOAT16, np.float32, depth=1)
    widened = [
        (name, [x.astype("f4") for x in inputs], y.astype("f4"))
        for name, inputs, y in model.actual()[:-3]
    ]
    assert run(model.golden()[:-3], widened).passed


def test_one_16_bit_op_in_a_float32_model_is_a_fault(run):
    model = Model(3, "relu", np.float32, np.float32)
    *before, (name, inputs, y) = model.actual()[:-3]
    narrowed = [*before, (name, inputs, y.astype("f2").astype("f4"))]
    assert run(model.golden()[:-3], narrowed).first_divergence.pair.op == name


def test_names_that_do_not_give_the_order_fail_no_right_model(run):
    model = Model(1, "large logits", np.float16, np.float32)

    def backwards(ops):
        return [(f"op{len(ops) - i}", *op[1:]) for i, op in enumerate(ops)]

    assert run(backwards(model.golden()), backwards(model.actual())).passed


def test_error_that_grows_until_it_swamps_the_values_is_no_pass(run):
    x, noise = np.random.default_rng(0).normal(size=(2, 32, 32))
    golden = [(f"{i}_step", [], x.astype("f2")) for i in range(12)]
    actual = [
        (f"{i}_step", [], (x + noise * 2**i / 2000).astype("f2")) for i in range(12)
    ]
    result = run(golden, actual)
    assert result.verdict == "inconclusive"
    assert "swamped" in result.reason
