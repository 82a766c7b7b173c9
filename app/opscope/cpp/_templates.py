"""The parameters of a class template, and putting arguments in their place."""

import re
from collections.abc import Mapping
from typing import NamedTuple

# The text for each parameter's name.
TemplateArguments = dict[str, str]
# Put before the name of a parameter with no known argument, so that nothing matches it.
UNKNOWN = "unknown_"

_HEAD = re.compile(
    r"\s*template\s*<(.*?)>\s*(?=struct|class\s+\w+\s*[:{]|union)", re.DOTALL
)
_WORD = re.compile(r"(?<![\w.])(?<!::)[A-Za-z_]\w*")


class TemplateParameter(NamedTuple):
    name: str
    is_type: bool
    default: str


def parameters_of(definition: str) -> tuple[list[TemplateParameter], str]:
    """Also returns the definition without its ``template<...>``."""
    head = _HEAD.match(definition)
    if not head:
        return [], definition
    parameters = []
    for text in split_list(head[1]):
        declared, _, default = text.partition("=")
        words = re.findall(r"\w+", declared) or [""]
        is_type = words[0] in ("typename", "class", "template")
        parameters.append(TemplateParameter(words[-1], is_type, default.strip()))
    return parameters, definition[head.end() :]


def split_list(text: str) -> list[str]:
    """At the commas that are in no brackets."""
    items, start, angles, parentheses = [], 0, 0, 0
    for match in re.finditer(r"<<|[<>(),]", text):
        token = match.group()
        parentheses += (token == "(") - (token == ")")
        if not parentheses:
            angles += (token == "<") - (token == ">")
            if token == "," and not angles:
                items.append(text[start : match.start()])
                start = match.end()
    return [item.strip() for item in (*items, text[start:]) if item.strip()]


def substitute(text: str, arguments: Mapping[str, str]) -> str:
    return _WORD.sub(lambda word: arguments.get(word.group(), word.group()), text)
