"""An explanation in words and as JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from opscope.tools.fusion._explain import CAVEAT, FusionExplanation
from opscope.tools.fusion._index import coordinate_names, shape_text
from opscope.tools.fusion._rewrite import Node
from opscope.tools.fusion._scalar import Statement

_PLACES = {
    "load": "loaded",
    "register": "in a register",
    "result": "result, in a register",
    "store": "stored",
}


def headline(explanation: FusionExplanation) -> str:
    count = len(explanation.fused)
    ops = f"{count} op{'s' * (count != 1)}"
    if blocker := explanation.blocker:
        before = f"{ops} before it can" if count else "Nothing before it can"
        return f"Not fusible: blocked by {blocker}. {before} be fused."
    if not count:
        return "Fusible: no op follows this matmul."
    inputs = len({load.name for load in explanation.inputs})
    return f"Fusible: {ops}, with {inputs or 'no'} extra input{'s' * (inputs != 1)}."


def notes(explanation: FusionExplanation) -> Iterator[str]:
    for assumption in explanation.assumptions:
        yield f"Assumed: {assumption}."
    for matmul in explanation.next_matmuls:
        yield f"The epilogue ends at the next matmul, {matmul}."


def node_caption(node: Node) -> tuple[str, str]:
    """What a node is, and what it stands for in the source."""
    if node.index is not None:
        index = ", ".join(node.index).replace("{", "d").replace("}", "")
        return node.op, f"{node.name} ({index})".lstrip()
    if node.op in ("elementwise", "other"):
        return node.detail, node.name
    if node.op == "input":
        return node.name, node.detail
    if node.op in ("unary", "binary"):
        return node.op, f"{node.name} {node.detail}"
    return node.op, node.name


def code_lines(explanation: FusionExplanation) -> list[tuple[str, int | None]]:
    """The scalar epilogue with comments, and the source line of each of its lines."""
    coordinates = ", ".join(coordinate_names(len(explanation.shape)))
    sizes = (f"{n} = {'?' if s is None else s}" for n, s in explanation.sizes.items())
    width = min(max((len(str(s)) for s in explanation.code), default=0), 40)
    return [
        (f"# For each ({coordinates}); {', '.join(sizes)}".rstrip("; "), None),
        (f"# mm: {explanation.element} is in a register", explanation.matmul.line),
        *((f"{s!s:{width}}  # {_comment(s)}", s.line) for s in explanation.code),
    ]


def _comment(statement: Statement) -> str:
    return f"{statement.value}, {_PLACES[statement.place]}"


def fusion_report(explanations: Sequence[FusionExplanation]) -> str:
    return "\n\n".join([*("\n".join(_section(e)) for e in explanations), CAVEAT])


def _section(explanation: FusionExplanation) -> Iterator[str]:
    yield (
        f"@{explanation.function}: {explanation.matmul}, "
        f"{shape_text(explanation.shape)} {explanation.element}"
    )
    yield f"  {headline(explanation)}"
    yield from (f"  {note}" for note in notes(explanation))
    yield f"  Rewrites: {' '.join(step.rule for step in explanation.steps) or 'none'}"
    for load in explanation.inputs:
        yield f"  {load.name} {shape_text(load.shape)} is read at {load.offset}"
    if explanation.fused:
        yield "  Fused epilogue:" if explanation.fusible else "  The fusible part:"
        yield from (f"    {text}" for text, _ in code_lines(explanation))


def fusion_json(explanations: Sequence[FusionExplanation]) -> dict[str, Any]:
    """The top level covers all matmuls; its `blocker` is the first of any of them."""
    matmuls = [_matmul_json(explanation) for explanation in explanations]

    def joined(key: str) -> list[dict[str, Any]]:
        return [{**x, "matmul": n} for n, m in enumerate(matmuls) for x in m[key]]

    return {
        "fusible": all(matmul["fusible"] for matmul in matmuls),
        "blocker": next((m["blocker"] for m in matmuls if m["blocker"]), None),
        "steps": joined("steps"),
        "inputs": joined("inputs"),
        "matmuls": matmuls,
        "note": CAVEAT,
    }


def _matmul_json(explanation: FusionExplanation) -> dict[str, Any]:
    blocker = explanation.blocker
    return {
        "function": explanation.function,
        **vars(explanation.matmul),
        "sizes": explanation.sizes,
        "fusible": explanation.fusible,
        "blocker": str(blocker) if blocker else None,
        "blocked_by": vars(blocker.source) if blocker else None,
        "steps": [{"rule": s.rule, "lines": s.lines} for s in explanation.steps],
        "inputs": [vars(load) for load in explanation.inputs],
        "fused": [vars(op) for op in explanation.fused],
        "epilogue": [vars(statement) for statement in explanation.code],
        "assumptions": explanation.assumptions,
        "next_matmuls": [vars(op) for op in explanation.next_matmuls],
    }
