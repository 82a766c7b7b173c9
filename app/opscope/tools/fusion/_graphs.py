"""An epilogue as a graph for the rules, and the markers that start them off."""

import dataclasses
from typing import Any

from opscope.mlir.ir import Operation, Value
from opscope.tools.fusion._access import Read, element_of, shape_of
from opscope.tools.fusion._dataflow import owner
from opscope.tools.fusion._epilogue import Epilogue
from opscope.tools.fusion._index import identity, shape_text
from opscope.tools.fusion._rewrite import Graph, Node


class _Builder:
    def __init__(self, nodes: Graph = ()) -> None:
        self.nodes = list(nodes)

    def add(self, op: str, *operands: int, **facts: Any) -> int:
        self.nodes.append(Node(len(self.nodes), op, operands, **facts))
        return self.nodes[-1].id


def epilogue_graph(epilogue: Epilogue) -> tuple[Graph, dict[int, Value]]:
    """The graph, with every broadcast made explicit, and each input node's value."""
    graph = _Builder()
    product = epilogue.product
    ids = {product: graph.add("matmul", **_origin(product))}
    inputs = {}
    for value in epilogue.inputs:
        typed = f"{shape_text(shape_of(value))} {element_of(value)}"
        ids[value] = graph.add("input", **{**_origin(value), "detail": typed})
        inputs[ids[value]] = value

    for value, access in epilogue.values.items():
        origin = _origin(value)
        same = identity(len(shape_of(value)))
        if not access.reads:
            ids[value] = graph.add("constant", **origin)
        elif not access.body and (read := access.reads[0]).index != same:
            ids[value] = graph.add(
                "expand", ids[read.value], index=read.index, **origin
            )
        else:
            operands: dict[Read, int] = {}
            for read in dict.fromkeys(access.reads):
                operands[read] = ids[read.value]
                if read.index != same:
                    operands[read] = graph.add(
                        "expand", operands[read], index=read.index, line=origin["line"]
                    )
            ids[value] = graph.add("elementwise", *operands.values(), **origin)

    results = [ids[value] for value in epilogue.outputs]
    for obstacle in epilogue.obstacles:
        own = dict.fromkeys(ids[value] for value in obstacle.operands)
        results.append(graph.add("other", *own, **_origin(obstacle.op.results[0])))
    for number, result in enumerate(results):
        graph.add("return", result, effect=True, name=f"out{number}")
    return (tuple(graph.nodes) if results else ()), inputs


def with_markers(graph: Graph, *, loads: bool = False) -> Graph:
    """Make all users of the matmul read ``down(mm)``, and each return an ``up``.

    With `loads`, the leaves are read through a load, where the obligations then stop.
    """
    marked = _Builder(graph)
    stand_in = {}
    for node in graph:
        if node.op == "matmul":
            stand_in[node.id] = marked.add("down", node.id)
        if loads and node.op in ("matmul", "input"):
            stand_in[node.id] = marked.add("load", stand_in.get(node.id, node.id))
    for node in graph:
        operands = tuple(stand_in.get(operand, operand) for operand in node.operands)
        marked.nodes[node.id] = dataclasses.replace(node, operands=operands)
        if node.op == "return":
            output = marked.add("output", name=node.name)
            marked.nodes[node.id] = Node(
                node.id, "up", (*operands, output), effect=True
            )
    return tuple(marked.nodes)


def _origin(value: Value) -> dict[str, Any]:
    if not isinstance(value.owner, Operation):
        return {"name": value.name, "line": None}
    op = owner(value)
    detail = op.name.removeprefix("torch.").removeprefix("aten.")
    return {"name": value.name, "detail": detail, "line": op.location.line}
