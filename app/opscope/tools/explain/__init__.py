"""From an error log to its cause. What needs the source is loaded on first use."""

from opscope.tools.explain._explain import Explained, Explanation, explain
from opscope.tools.explain._finding import SourceFinding
from opscope.tools.explain._key_lines import objection_to
from opscope.tools.explain._report import explanation_json, explanation_text
