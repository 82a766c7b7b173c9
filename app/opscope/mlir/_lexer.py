"""MLIR's lexical rules, for every reader of its text.

They are patterns, not a stream of tokens, so that a reader can cross megabytes in one
search. The text may be of any dialect, and invalid.
"""

import re
from collections.abc import Iterator

STRING = r'"[^"\\\n]*+(?>\\.[^"\\\n]*+)*+"'
IDENTIFIER = r"[A-Za-z_][\w$.]*"
SUFFIX = r"[\w$.-]+"  # what follows a sigil
VALUE = f"%{SUFFIX}"
SYMBOL = f"@(?:{SUFFIX}|{STRING})"
COMMENT = "//.*"

# An arrow or a comparison holds an angle bracket that closes nothing.
_BRACKETS = re.compile(rf"{STRING}|->| [<>]= |([(\[{{<])|([)\]}}>])")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t"}
_STRING_OR_COMMENT = re.compile(f"({STRING})|{COMMENT}")
_RESULTS = r"%[^=\n\"]*+= "
_OP = re.compile(
    rf'^[ \t]*+(?:{_RESULTS}"?([a-zA-Z_][\w$.]*+)'
    rf'|"?([a-zA-Z_]\w*+\.[\w$.]++(?!<| =)|(?:module|return|call|func)\b(?! =)))',
    re.M,
)
_OPS_WITHOUT_DIALECT = {
    "module": "builtin.module",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
    "func": "func.func",
    "return": "func.return",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "constant": "func.constant",
}


class MalformedError(ValueError):
    """The text does not follow the grammar. Callers add the place."""


def unquote(literal: str) -> str:
    """A string's value, whose escapes are UTF-8 bytes; a bare name as it is."""
    if not literal.startswith('"'):
        return literal
    if "\\" not in literal:
        return literal[1:-1]

    def unescape(match: re.Match[bytes]) -> bytes:
        code = match[1]
        return bytes([int(code, 16)]) if len(code) == 2 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(unescape, literal[1:-1].encode()).decode("utf-8", "replace")


def closing_bracket(text: str, start: int) -> int:
    """The position after the bracket that closes the one at `start`."""
    depth = 0
    for match in _BRACKETS.finditer(text, start):
        if match.lastindex:
            depth += 1 if match.lastindex == 1 else -1
            if depth == 0:
                return match.end()
    raise MalformedError("a bracket is never closed")


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(r"\1", text)


def op_name(line: str) -> str | None:
    """The op that starts on this line, with its dialect."""
    match = _OP.match(line)
    return _full_name(match[1] or match[2]) if match else None


def op_names(text: str) -> Iterator[str]:
    return (_full_name(first or second) for first, second in _OP.findall(text))


def _full_name(name: str) -> str:
    return _OPS_WITHOUT_DIALECT.get(name, name)
