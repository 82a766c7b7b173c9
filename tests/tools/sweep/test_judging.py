import numpy as np
import pytest
from tests.ascendc.cpu.running import example

from opscope.ascendc.cpu import statements_run
from opscope.base import Settings, Task, reusing
from opscope.case import Case
from opscope.tools.sweep import Point, Sweep, completed
from opscope.tools.sweep._failures import failures_of
from opscope.tools.sweep._records import Cause, Fault, Outcome, Question, Tiled, Trial
from opscope.tools.sweep._request import Range, filled
from opscope.tools.sweep._rules import Term
from opscope.tools.sweep._space import Space
from opscope.tools.sweep._worker import Worker

# y = 1 / (1 - x * x), which magnifies the rounding of x * x near 1 and gives 1 for Inf.
STEEP = (
    "Mins(y, x, 1e4f, count); Mul(x, y, y, count); Muls(x, x, -1.0f, count); "
    "Adds(x, x, 1.0f, count); Duplicate(y, 1.0f, count); Div(y, y, x, count);"
)


def test_only_errors_that_the_reference_cannot_have_caused_are_failures(tmp_path):
    folder = example(
        "row_relu", tmp_path, ("op_kernel/*.cpp", "Relu(y, x, count);", STEEP)
    )

    def status(expect, values=()):
        case = Case(folder).changed(
            tensors={"x": "float32[n,2048]"}, expect={"y": expect}
        )
        worker = Worker(Space(case, (Range("n", 1, 64),), has_tiling=True), Settings())
        point = Point((1 if values else 64,), (), values)
        return worker.answer(Question("run", [point])).outcomes[0].status

    with reusing():
        assert status("1 / (1 - x * x)") == "doubt"
        assert status("1.001 / (1 - x * x)") == "fail"
        plain = "np.where(np.isnan(x), {}, np.where(np.isinf(x), {}, 1 / (1 - x * x)))"
        assert status(plain.format("np.nan", 1e-3), ("special",)) == "doubt"
        assert status(plain.format("np.nan", "np.inf"), ("special",)) == "fail"


def causes(*runs):
    """Each run has a letter for each line at fault; a capital is a mismatch."""
    space, trials = Space(Case(None), (Range("n", 0, 99),)), []
    for size, letters in enumerate(runs):
        faults = tuple(
            Fault("race" if c.islower() else "mismatch", Cause(c, "k.cpp", ord(c)), "")
            for c in letters
        )
        outcome = Outcome("fail" if faults else "pass", faults)
        trials.append(Trial(Point((size,), ()), Tiled(), outcome))
    return [(f.cause.what, f.sizes["n"]) for f in failures_of(space, trials)]


def test_failures_are_grouped_by_cause():
    assert causes("", "", "aX", "a", "abX") == [("a", 2)]
    assert causes("", "a", "X") == [("a", 1), ("X", 2)]
    assert causes("a", "a", "a", "aX") == [("a", 1), ("X", 3)]  # a is everywhere
    assert causes("a", "") == [("a", 0)]


@pytest.mark.parametrize(
    ("term", "words", "holds"),
    [
        (Term("n", 1, 3, 8), "n mod 8 is 1 to 3", lambda n: 1 <= n % 8 <= 3),
        (Term("n", 1, 7, 8), "n is not a multiple of 8", lambda n: n % 8 != 0),
        (Term("n", 6, 1, 8), "n mod 8 is not 2 to 5", lambda n: not 2 <= n % 8 <= 5),
        (Term("n", 4, 2, 8), "n mod 8 is not 3", lambda n: n % 8 != 3),
        (Term("n", None, 9), "n is at most 9", lambda n: n <= 9),
    ],
)
def test_a_rule_says_what_it_tests(term, words, holds):
    assert str(term) == words
    assert all(term.holds({"n": n}) == holds(n) for n in np.arange(40).tolist())


def test_names_are_worked_out_and_other_text_is_left():
    texts = "[k, 2*k-1,3]", '"k"', "kind", "1e-5", "mode"
    found = [filled(text, {"k": 4, "mode": "sum", "e": 1}) for text in texts]
    assert found == ["[4,7,3]", '"k"', "kind", "1e-5", "sum"]


def test_equal_sizes_of_a_case_get_one_name(tmp_path):
    tensors = {"x": "f16[8,1,30000]", "g": "f16[30000]", "axis": "int32[8]=1"}
    (source := tmp_path / "k.cpp").write_text("__global__ __aicore__ void k() {}")
    request = Sweep(Case(source).changed(tensors=tensors))
    request = completed(request, settings=Settings(), task=Task())
    assert request.named == {"x": "f16[m,1,n]", "g": "f16[n]"}
    assert request.ranges == {"m": "0..16", "n": "0..60000"}


def test_an_empty_macro_is_no_statement_but_an_unbuilt_branch_is():
    text = "void f() {\nLOG(1);\nif (a) {\nb();\n} else {\nc();\n}\nif (d)\ne();\n}"
    found = statements_run(text, built={1, 3, 4, 5, 8, 9}, ran={1, 3, 4, 5, 8})
    assert found == [(4, 4, True), (6, 6, False), (9, 9, False)]
