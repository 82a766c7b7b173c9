"""Properties over random epilogues. One module holds them all, and is parsed once."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.tools.fusion.epilogues import (
    random_linalg_kernel,
    random_torch_kernel,
    run_fused,
)

from opscope.base import Settings, Task
from opscope.case import GoldenOptions
from opscope.golden import compute_golden
from opscope.mlir.ir import parse
from opscope.tools.fusion import RULES
from opscope.tools.fusion._dataflow import find_matmuls
from opscope.tools.fusion._epilogue import collect_epilogue
from opscope.tools.fusion._explain import _explain, index_programs
from opscope.tools.fusion._graphs import epilogue_graph, with_markers
from opscope.tools.fusion._rewrite import rewrite

TORCH, LINALG = 150, 50


@pytest.fixture(scope="module")
def kernels():
    """(module, function name, epilogue, whether it was built with a blocker)."""
    generator = random.Random(0)
    writers = [random_torch_kernel] * TORCH + [random_linalg_kernel] * LINALG
    made = [write(generator, f"k{number}") for number, write in enumerate(writers)]
    text = "".join(source for source, _ in made)
    module = parse(text, settings=Settings(), task=Task())
    return [
        (module, name, collect_epilogue(*next(find_matmuls(function))), blocked)
        for (name, function), (_, blocked) in zip(
            module.functions.items(), made, strict=True
        )
    ]


def in_random_order(graph, rules, shuffler):
    """Both which rule goes first, and where it is tried first."""
    nodes = tuple(shuffler.sample(graph, len(graph)))
    return rewrite(nodes, shuffler.sample(rules, len(rules)), task=Task())[0]


@settings(max_examples=400)
@given(st.integers(0, TORCH + LINALG - 1), st.randoms(use_true_random=True))
def test_neither_verdict_nor_offsets_depend_on_rule_order(kernels, number, shuffler):
    _, name, epilogue, blocked = kernels[number]
    usual = _explain(name, epilogue, Task())
    remaining = in_random_order(usual.marked, list(RULES), shuffler)
    assert bool(remaining) == blocked == (not usual.fusible)

    graph, leaves = epilogue_graph(epilogue.fusible_part())
    indexed = in_random_order(with_markers(graph, loads=True), list(RULES), shuffler)
    rank = len(usual.shape)
    expected = index_programs(usual.indexed, leaves, rank)
    assert index_programs(indexed, leaves, rank) == expected


def test_the_random_epilogues_use_every_rule(kernels):
    shuffler, used = random.Random(0), set()
    for _, _, epilogue, _ in kernels:
        for loads in (False, True):
            graph = with_markers(epilogue_graph(epilogue)[0], loads=loads)
            rules = shuffler.sample(list(RULES), len(list(RULES)))
            used.update(step.rule for step in rewrite(graph, rules, task=Task())[1])
    assert used == {rule.name for rule in RULES}


@pytest.mark.parametrize(
    "part", [slice(TORCH), slice(TORCH, None)], ids=["torch", "linalg"]
)
def test_the_fused_epilogue_equals_the_golden(kernels, part):
    for module, name, epilogue, blocked in kernels[part]:
        options = GoldenOptions(entry=name, float64=True)
        golden = compute_golden(module, options, settings=Settings(), task=Task())
        returned = module.functions[name].body.operations[-1].operands
        expected = dict(zip((v.name for v in returned), golden.outputs, strict=True))
        inputs = dict(zip(golden.input_names, golden.inputs, strict=True))
        inputs = {name: array.astype(np.float64) for name, array in inputs.items()}
        fused = run_fused(
            _explain(name, epilogue, Task()), inputs["%lhs"] @ inputs["%rhs"], inputs
        )
        # Of a blocked kernel, the part before the blocker; its result comes after.
        common = expected.keys() & fused.keys()
        assert len(common) == len(expected) - blocked
        for value in common:
            np.testing.assert_allclose(
                fused[value], expected[value], rtol=1e-6, atol=1e-6, err_msg=name
            )
