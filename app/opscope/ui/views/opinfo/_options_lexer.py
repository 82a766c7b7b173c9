"""Colours the three fields of a line of custom_compile_options.ini."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Keyword, Name, String, Text


class OptionsLexer(RegexLexer):
    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [(r"[^,]+", Keyword), (",", Text, "socs")],
        "socs": [(r"[^,;]+", Name.Class), (";", Text), (",", Text, "options")],
        "options": [(r"[^,;]+", String), ("[,;]", Text)],
    }
