"""IR that was saved from a compiler's output, together with the compiler's messages."""

import re

from opscope.mlir._substrings import find

_MESSAGE = (
    r'(?:loc\(.{0,2000}?\): |[^\s"]{1,500}: )?(?:warning|error|note|remark): '
    r"|\[[A-Z]{4,}\]|\d+ (?:warning|error)s? generated"
)
_IR = r'"?\w+\.[\w.]+[ ("]|module\b|[#!][\w$-]+ = |//|\{-#|\}'
# A message goes on, with quoted code and carets, until the next line of IR.
_REST = r".*(?>\n(?!%s).*)*+" % _IR  # noqa: UP031 (its test reads whole literals)
_OUTPUT = re.compile(rf"\n(?:{_MESSAGE}){_REST}")
_OUTPUT_OF_DUMP = re.compile(rf"\n(?:{_MESSAGE}|[A-Z]){_REST}")


def without_tool_output(text: str) -> str:
    """Empty the lines of warnings and the like. The IR keeps its line numbers."""
    output = _OUTPUT if find(text, " IR Dump ") < 0 else _OUTPUT_OF_DUMP
    ir = output.sub(lambda found: "\n" * found[0].count("\n"), "\n" + text)[1:]
    return text if ir.isspace() or not ir else ir
