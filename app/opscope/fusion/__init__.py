"""Whether the ops after a matmul can be fused into it, decided by rewrite rules."""

from opscope.fusion._explain import (
    CAVEAT as CAVEAT,
    Explanation as Explanation,
    InputAccess as InputAccess,
    explain_fusion as explain_fusion,
)
from opscope.fusion._index import shape_text as shape_text
from opscope.fusion._report import (
    code_lines as code_lines,
    fusion_json as fusion_json,
    fusion_report as fusion_report,
    headline as headline,
    node_caption as node_caption,
    notes as notes,
)
from opscope.fusion._rewrite import Graph as Graph, Node as Node
from opscope.fusion._rules import RULES as RULES

__all__: list[str] = []
