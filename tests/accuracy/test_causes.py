"""How often the true cause is named, over two sets of seeded faults."""

import pytest
from tests.accuracy import faults, kernel_faults

from opscope.accuracy import Context, compare
from opscope.base import Task


def kinds(golden, actual, *criteria, context):
    result = compare(golden, actual, *criteria, context=context, task=Task())
    assert len(result.causes) <= 3
    return [cause.kind for cause in result.causes]


def run_kernel(function, seed):
    golden, actual, *known = function(kernel_faults.Run(function.__name__, seed))
    return golden, actual, Context(**dict(*known))


@pytest.mark.parametrize("kind", faults.FAULTS)
def test_the_true_cause_is_among_the_first_two(kind):
    named = []
    for seed in range(10):
        fault = faults.FAULTS[kind](faults.Maker(list(faults.FAULTS).index(kind), seed))
        named.append(
            kinds(fault.golden, fault.actual, fault.criteria, context=fault.context)
        )
    bugs = [function for true, function in kernel_faults.BUGS if true == kind]
    for seed in range(12):
        golden, actual, context = run_kernel(bugs[seed % len(bugs)], seed)
        named.append(kinds(golden, actual, context=context))
    missed = [found for found in named if kind not in found[:2]]
    assert len(missed) <= 0.1 * len(named), missed


@pytest.mark.parametrize("function", kernel_faults.RIGHT, ids=lambda f: f.__name__)
def test_a_correct_kernel_passes_with_no_cause(function):
    for seed in range(30):
        golden, actual, _ = run_kernel(function, seed)
        result = compare(golden, actual, task=Task())
        assert (result.passed, result.causes, result.warnings) == (True, (), ())


def test_another_order_of_summation_passes_with_no_cause():
    for seed in range(40):
        pair = faults.correct(faults.Maker(seed))
        result = compare(pair.golden, pair.actual, task=Task())
        assert (result.passed, result.causes) == (True, ())
