"""Whether the ops after a matmul can be fused into it, decided by rewrite rules."""

from opscope.fusion._explain import CAVEAT, Explanation, InputAccess, explain_fusion
from opscope.fusion._index import shape_text
from opscope.fusion._report import (
    code_lines,
    fusion_json,
    fusion_report,
    headline,
    node_caption,
    notes,
)
from opscope.fusion._rewrite import Graph, Node
from opscope.fusion._rules import RULES

__all__ = [
    "CAVEAT",
    "RULES",
    "Explanation",
    "Graph",
    "InputAccess",
    "Node",
    "code_lines",
    "explain_fusion",
    "fusion_json",
    "fusion_report",
    "headline",
    "node_caption",
    "notes",
    "shape_text",
]
