"""Whether the ops after a matmul can be fused into it, decided by rewrite rules."""

from opscope.tools.fusion._explain import (
    CAVEAT,
    FusionExplanation,
    InputAccess,
    explain_fusion,
)
from opscope.tools.fusion._index import shape_text
from opscope.tools.fusion._report import (
    code_lines,
    fusion_json,
    fusion_report,
    headline,
    node_caption,
    notes,
)
from opscope.tools.fusion._rewrite import Graph, Node
from opscope.tools.fusion._rules import RULES
