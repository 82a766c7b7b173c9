"""A cursor over MLIR text."""

import re
from collections.abc import Callable
from typing import TypeVar

from opscope.mlir._lexer import (
    IDENTIFIER,
    STRING,
    MalformedError,
    closing_bracket,
    unquote,
)

T = TypeVar("T")

_STRING = re.compile(STRING)
_IDENTIFIER = re.compile(IDENTIFIER)
_SPACE = re.compile(r"\s*")


class Scanner:
    """Always rests on the first character of a token."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._move(0)

    def _move(self, position: int) -> None:
        space = _SPACE.match(self.text, position)
        assert space
        self.position = space.end()

    def at(self, token: str) -> bool:
        return self.text.startswith(token, self.position)

    def accept(self, token: str) -> bool:
        if found := self.text.startswith(token, self.position):
            self._move(self.position + len(token))
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"'{token}'")

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self._move(found.end())
        return found

    def take(self, pattern: re.Pattern[str], what: str) -> str:
        if found := self.match(pattern):
            return found[0]
        raise self.expected(what)

    def string(self) -> str:
        return unquote(self.take(_STRING, "a string"))

    def name(self) -> str:
        """An identifier, bare or in quotes."""
        return self.string() if self.at('"') else self.take(_IDENTIFIER, "a name")

    def bracketed(self) -> str:
        """The text between the bracket under the cursor and its partner."""
        start, end = self.position, closing_bracket(self.text, self.position)
        self._move(end)
        return self.text[start + 1 : end - 1]

    def items(self, item: Callable[[], T], close: str) -> tuple[T, ...]:
        """A comma-separated list, up to and including `close`."""
        if self.accept(close):
            return ()
        found = [item()]
        while self.accept(","):
            found.append(item())
        self.expect(close)
        return tuple(found)

    def since(self, start: int) -> str:
        return self.text[start : self.position].rstrip()

    def expected(self, what: str) -> MalformedError:
        rest = self.text[self.position : self.position + 40]
        return MalformedError(f"expected {what} at '{rest}'")
