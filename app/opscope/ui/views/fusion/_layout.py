"""Where the nodes of a dataflow graph go: in layers, operands above their users."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from opscope.tools.fusion import Graph

_GAP = 14.0
_PORT_SPACING = 90.0  # between two operands of a node
_SWEEPS = 3
_LONGEST_ROUTED = 8  # layers; a longer edge is drawn straight


class GraphLayout(NamedTuple):
    """Places are (x, layer). `bends` has those between an operand and its user."""

    places: dict[int, tuple[float, int]]
    bends: dict[tuple[int, int], list[tuple[float, int]]]


def lay_out(graph: Graph, widths: Mapping[int, float]) -> GraphLayout:
    layer = _layers(graph)
    # An edge gets a slot in each layer that it crosses, so that it passes no node.
    slots: dict[tuple[int, int], range] = {}
    neighbours = defaultdict(list)
    free = max(layer, default=0) + 1
    for node in graph:
        for operand in dict.fromkeys(node.operands):
            port = node.operands.index(operand) - (len(node.operands) - 1) / 2
            crossed = range(layer[operand] + 1, layer[node.id])
            count = len(crossed) if len(crossed) <= _LONGEST_ROUTED else 0
            slots[operand, node.id] = chain = range(free, free := free + count)
            layer.update(zip(chain, crossed, strict=False))
            for upper, lower in pairwise([operand, *chain, node.id]):
                offset = port * _PORT_SPACING * (lower == node.id)
                neighbours[upper].append((lower, offset))
                neighbours[lower].append((upper, -offset))

    rows = defaultdict(list)
    for item in _depth_first(graph, slots):
        rows[layer[item]].append(item)
    x: dict[int, float] = {}
    order = sorted(rows)
    for depth in (order + order[::-1]) * _SWEEPS + order:
        wanted = {
            item: fmean(
                [x[n] + offset for n, offset in neighbours[item] if n in x] or [0]
            )
            for item in rows[depth]
        }
        x.update(_pack(wanted, widths))
    return GraphLayout(
        {node.id: (x[node.id], layer[node.id]) for node in graph},
        {edge: [(x[s], layer[s]) for s in chain] for edge, chain in slots.items()},
    )


def _layers(graph: Graph) -> dict[int, int]:
    operands = {node.id: node.operands for node in graph}
    order = list(TopologicalSorter(operands).static_order())
    layer: dict[int, int] = {}
    users = defaultdict(list)
    for item in order:
        layer[item] = max((layer[operand] + 1 for operand in operands[item]), default=0)
        for operand in operands[item]:
            users[operand].append(item)
    for item in reversed(order):  # an input belongs just above its first user
        if users[item]:
            layer[item] = min(layer[user] for user in users[item]) - 1
    return layer


def _depth_first(graph: Graph, slots: Mapping[tuple[int, int], range]) -> list[int]:
    """From each effect upwards, left operand first: trees then never cross."""
    operands = {node.id: node.operands for node in graph}
    seen: dict[int, None] = {}
    pending = [node.id for node in reversed(graph) if node.effect]
    while pending:
        item = pending.pop()
        if item not in seen:
            seen[item] = None
            for operand in reversed(operands.get(item, ())):
                pending += (operand, *slots[operand, item])
    return list(seen)


def _pack(wanted: Mapping[int, float], widths: Mapping[int, float]) -> dict[int, float]:
    """Side by side in the given order, and as a whole at the wanted place."""
    placed, edge = {}, float("-inf")
    for item in wanted:
        half = (widths.get(item, 0) + _GAP) / 2
        placed[item] = max(wanted[item], edge + half)
        edge = placed[item] + half
    shift = fmean(placed[item] - wanted[item] for item in wanted)
    return {item: place - shift for item, place in placed.items()}
