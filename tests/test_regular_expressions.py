"""Before 3.11.5, as on Debian 12, `(?:x)*+` keeps what a failed round has consumed.

That is CPython's gh-100061. `(?>x)*+` means the same and is right in every version.
"""

import ast
import re
from pathlib import Path

APP = Path(__file__).parents[1] / "app"
ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]")
BRACKET = re.compile(r"\((?:\?>)?|\)(?:(?:[*+?]|\{[\d,]+\})\+)?")


def is_misread(pattern):
    opened = []
    for bracket in BRACKET.findall(ESCAPE_OR_CLASS.sub("x", pattern)):
        if bracket[0] == "(":
            opened.append(bracket)
        elif (opened.pop() if opened else "") != "(?>" and bracket != ")":
            return True
    return False


def test_only_atomic_groups_are_repeated_possessively():
    assert is_misread(r"(?>a(?:[)]\))*+)")
    assert not is_misread(r"(?>a(?:[(]\()*)*+")
    misread = [
        f"{path.relative_to(APP)}:{node.lineno}"
        for path in APP.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant)
        and isinstance(text := node.value, str | bytes)
        and is_misread(text if isinstance(text, str) else text.decode("latin-1"))
    ]
    assert misread == []
