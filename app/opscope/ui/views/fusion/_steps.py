"""An explanation as the rows of a stage list."""

from collections.abc import Collection
from dataclasses import dataclass

from opscope.tools.fusion import RULES, FusionExplanation, Graph, headline


@dataclass(frozen=True, eq=False)
class LitGraph:
    """One of the two graphs of a stage, and the nodes to light up in it."""

    title: str
    graph: Graph
    lit: Collection[int] = ()


@dataclass(frozen=True, eq=False)
class RewriteStep:
    """The last one, the result, has no `sides`."""

    number: int | None
    name: str
    change: str
    summary: str
    sides: tuple[LitGraph, LitGraph] | None = None
    lines: tuple[int, ...] = ()
    icon: str = "dot"


def list_stages(explanation: FusionExplanation) -> list[RewriteStep]:
    imported, marked = explanation.imported, explanation.marked
    markers = {node.id for node in marked if node.op in ("down", "up")}
    rewrites = (
        RewriteStep(
            number,
            step.rule,
            str(RULES[step.rule]),
            RULES[step.rule].summary,
            (
                LitGraph("Matched", step.before, step.matched),
                LitGraph("Rewritten", step.after, step.results),
            ),
            step.lines,
        )
        for number, step in enumerate(explanation.steps, 1)
    )
    remaining, indexed = explanation.remaining, explanation.indexed
    blocker = explanation.blocker
    return [
        RewriteStep(
            0,
            "Mark",
            "add down and up",
            "Users of the matmul read down(mm); each output must be indexed like it",
            (
                LitGraph("The epilogue", imported),
                LitGraph("With markers", marked, markers),
            ),
            tuple(node.line for node in imported if node.line),
        ),
        *rewrites,
        RewriteStep(
            None,
            "Index",
            "read off the offsets",
            "Fusible exactly when nothing is left. With loads put in, the rules leave "
            "each input's index on its load",
            (
                LitGraph("What is left", remaining, _with_op(remaining, "other")),
                LitGraph("Index programs", indexed, _with_op(indexed, "load")),
            ),
            tuple(node.line for node in remaining if node.op == "other" and node.line),
        ),
        RewriteStep(
            None,
            "Result",
            "blocked" if blocker else "fusible",
            headline(explanation),
            lines=tuple(op.line for op in explanation.fused if op.line),
            icon="error" if blocker else "ok",
        ),
    ]


def _with_op(graph: Graph, op: str) -> set[int]:
    return {node.id for node in graph if node.op == op}
