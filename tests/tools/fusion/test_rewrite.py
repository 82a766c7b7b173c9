"""The engine, on rules that have nothing to do with matmuls."""

import pytest

from opscope.base import Task, UnsupportedError
from opscope.tools.fusion._rewrite import (
    Node,
    OpPattern,
    RewriteRule,
    RuleSet,
    Var,
    rewrite,
)

x, y = Var("x"), Var("y")

TWICE = RewriteRule("twice", "fold", "", OpPattern("neg", OpPattern("neg", x)), x)
SQUARE = RewriteRule(
    "square", "fold", "", OpPattern("mul", x, x), OpPattern("square", x)
)
SWAP = RewriteRule(
    "swap", "order", "", OpPattern("mul", x, y), OpPattern("mul", y, x, like="root")
)


def graph(*lines):
    """``graph("a", "neg 0", "print 1")``: each line is an op and operand numbers."""
    return tuple(
        Node(number, op, tuple(map(int, operands)), effect=op == "print", line=number)
        for number, (op, *operands) in enumerate(map(str.split, lines))
    )


def printed(nodes):
    by_id = {node.id: node for node in nodes}

    def text(node):
        operands = ", ".join(text(by_id[operand]) for operand in node.operands)
        return f"{node.op}({operands})" if operands else node.op

    return [text(by_id[node.operands[0]]) for node in nodes if node.effect]


def test_rules_run_to_a_fixed_point_and_leave_no_dead_node():
    start = graph("a", "neg 0", "neg 1", "mul 2 0", "print 3")
    final, steps = rewrite(start, [SQUARE, TWICE], task=Task())
    assert printed(final) == ["square(a)"]
    assert len(final) == 3
    assert [(step.rule, step.lines) for step in steps] == [
        ("twice", (1, 2)),
        ("square", (3,)),
    ]
    assert (steps[0].before, steps[0].after) == (start, steps[1].before)


def test_a_matched_node_that_is_shared_survives():
    start = graph("a", "neg 0", "neg 1", "print 2", "print 1")
    assert printed(rewrite(start, [TWICE], task=Task())[0]) == ["a", "neg(a)"]


def test_a_constraint_decides_whether_a_rule_applies():
    ordered = RewriteRule(**{**vars(SWAP), "where": lambda m: m["x"].op > m["y"].op})
    start = graph("a", "b", "mul 1 0", "print 2")
    final, steps = rewrite(start, [ordered], task=Task())
    assert (printed(final), len(steps)) == (["mul(a, b)"], 1)


def test_endless_rules_stop_at_the_step_limit():
    with pytest.raises(UnsupportedError, match=r"within 50 rewrites.*swap"):
        rewrite(graph("a", "b", "mul 1 0", "print 2"), [SWAP], task=Task(), limit=50)


def test_rules_are_registered_by_name_and_tag():
    rules = RuleSet(TWICE, SWAP, SQUARE)
    assert rules.tagged("fold") == (TWICE, SQUARE)
    assert str(rules["twice"]) == "neg(neg(x)) → x"
    with pytest.raises(ValueError, match="twice"):
        rules.register(TWICE)
