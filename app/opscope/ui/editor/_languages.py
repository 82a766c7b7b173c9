"""What the editor knows about each language."""

import functools
import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    String,
    _TokenType,
    is_token_subtype,
)

MAX_LEXED = 2000  # characters per line; lexing is too slow for more

Span = tuple[int, int, str]  # start, length, colour role


@dataclass(frozen=True)
class Language:
    """`multiline` finds comments and strings. Those in a group, which is named after
    their colour role, may span lines."""

    name: str
    suffixes: tuple[str, ...]
    lexer: str  # module:class, imported on first use
    comment: str = ""
    indent: int = 4
    folds: Literal["braces", "sections", "indent", "never"] = "never"
    multiline: re.Pattern[str] | None = None


_QUOTED = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""

MLIR = Language(
    "MLIR",
    (".mlir", ".ttir", ".ttadapter"),
    "opscope.ui.editor._mlir_lexer:MlirLexer",
    comment="//",
    indent=2,
    folds="braces",
)
INI = Language(
    "INI", (".ini",), "pygments.lexers.configs:IniLexer", "#", folds="sections"
)
TOML = Language(
    "TOML", (".toml",), "pygments.lexers.configs:TOMLLexer", "#", folds="sections"
)
CPP = Language(
    "C++",
    (".cpp", ".cc", ".c", ".h", ".hpp", ".i", ".asc", ".cce"),
    "pygments.lexers.c_cpp:CppLexer",
    comment="//",
    folds="braces",
    multiline=re.compile(rf"//.*|(?P<comment>/\*(?s:.*?)(?:\*/|\Z))|{_QUOTED}"),
)
PYTHON = Language(
    "Python",
    (".py",),
    "pygments.lexers.python:PythonLexer",
    comment="#",
    folds="indent",
    multiline=re.compile(rf"#.*|(?P<string>(\"\"\"|''')(?s:.*?)(?:\2|\Z))|{_QUOTED}"),
)
JSON = Language(
    "JSON", (".json",), "pygments.lexers.javascript:JavascriptLexer", folds="braces"
)
PLAIN = Language("Text", (), "pygments.lexers.special:TextLexer")

_LANGUAGES = (MLIR, INI, TOML, CPP, PYTHON, JSON)

# The first entry that holds a token decides.
_ROLES = (
    (Comment.Preproc, "keyword"),
    (Comment.PreprocFile, "string"),
    (Comment, "comment"),
    (Keyword.Type, "type"),
    (Keyword, "keyword"),
    (String, "string"),
    (Number, "number"),
    (Name.Function, "op"),
    (Name.Variable, "value"),
    (Name.Label, "symbol"),
    (Name.Attribute, "attribute"),
    (Name.Decorator, "attribute"),
    (Name.Class, "type"),
    (Name.Builtin, "type"),
)


def language_for(path: Path) -> Language:
    suffix = path.suffix.lower()
    return next((each for each in _LANGUAGES if suffix in each.suffixes), PLAIN)


@functools.cache
def _role(token: _TokenType) -> str | None:
    return next((role for kind, role in _ROLES if is_token_subtype(token, kind)), None)


@functools.lru_cache(maxsize=4096)
def _spans(lexer: str, line: str) -> tuple[Span, ...]:
    module, _, name = lexer.partition(":")
    tokens = getattr(importlib.import_module(module), name)().get_tokens_unprocessed
    return tuple(
        (start, min(len(text), len(line) - start), role)
        for start, token, text in tokens(line + "\n")
        if (role := _role(token))
    )


def syntax_spans(language: Language, line: str) -> tuple[Span, ...]:
    return _spans(language.lexer, line[:MAX_LEXED])
