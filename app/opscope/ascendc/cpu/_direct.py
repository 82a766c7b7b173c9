"""A file that launches its kernel with ``<<<>>>``, without the code that does so."""

import re

from opscope.cpp import descendants, node_text, parse

_LAUNCH = re.compile(r"<<<[^;]*?>>>")
_MARK = "opscope_launch"
_HOST_CODE = re.compile(rf"{_MARK}|\bacl\w+\s*\(|\bmain\s*\(|\bat::|\btorch::")
_WRAPPERS = ("linkage_specification", "template_declaration")
_QUALIFIER = re.compile(r"\b__(?:global|aicore|vector|gm|ubuf)__\b")


def without_host_code(text: str) -> str:
    """Opscope launches the kernel itself. Every line keeps its number."""
    text = _LAUNCH.sub(lambda found: f".{_MARK}" + "\n" * found[0].count("\n"), text)
    # The parser knows no qualifier of Ascend C; blanks keep the offsets.
    plain = _QUALIFIER.sub(lambda found: " " * len(found[0]), text).encode()
    data = bytearray(text.encode())
    for function in descendants(parse(plain.decode())):
        if function.type == "function_definition" and _HOST_CODE.search(
            node_text(function)
        ):
            whole = function.parent
            node = whole if whole and whole.type in _WRAPPERS else function
            span = slice(node.start_byte, node.end_byte)
            data[span] = re.sub(
                rb"(?m)^(?![ \t]*#).+", lambda m: b" " * len(m[0]), data[span]
            )
    return data.decode()
