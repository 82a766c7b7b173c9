"""A pygments lexer for MLIR of any dialect. It needs no state between lines."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Keyword, Name, Number, Punctuation, String, Text

from opscope.mlir import COMMENT, IDENTIFIER, STRING, SUFFIX, VALUE

_STRING = f"{STRING}?"  # while it is typed, it has no end
_SCALAR = r"(?:[su]?i\d+|bf16|tf32|f\d+(?:E\d+M\d+\w*)?|index)"
_KEYWORDS = """
    module return yield call private public nested attributes ins outs iter_args to
    step else in into loc dense dense_resource array affine_map affine_set strided
    floordiv ceildiv mod true false unit
"""


class MlirLexer(RegexLexer):
    name = "MLIR"
    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (r"\s+", Text),
            (COMMENT, Comment),
            (r'"\w+\.[\w.]+"(?=\()', Name.Function),
            (_STRING, String),
            (rf"{VALUE}(?:#\d+)?", Name.Variable),
            (rf"[@^]{SUFFIX}|@{_STRING}", Name.Label),
            (r"\{-#|#-\}|->", Punctuation),
            (r"![\w$.]+", Keyword.Type),
            (r"#[\w$.]+", Name.Attribute),
            # The dimensions of 4x?x8xf32. A hex number never has a second x.
            (rf"(?:(?:\d+|[?*])x)+(?={_SCALAR}\b|[!\[]|complex|vector)", Number),
            (r"-?0x[0-9A-Fa-f]+|-?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|\?", Number),
            (
                rf"(?:{_SCALAR}|none)\b|(?:tensor|memref|vector|complex|tuple)(?=<)",
                Keyword.Type,
            ),
            (words(_KEYWORDS.split(), suffix=r"(?![\w$.])"), Keyword),
            (rf"{IDENTIFIER}(?=\s*=)", Name.Attribute),
            (r"[A-Za-z_][\w$]*\.[\w$.]+", Name.Function),
            (r"[^\W\d][\w$]*", Name),
            (r".", Punctuation),
        ]
    }
