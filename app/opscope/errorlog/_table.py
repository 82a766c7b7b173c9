"""Reads ``data/log_patterns.toml``."""

import functools
import re
import tomllib
from typing import Literal

import msgspec

from opscope.base import read_text, resource_path

# A key from 2^63 up is sometimes printed as a signed number.
KEY = r"(?:0[xX][0-9a-fA-F]{1,40}|-[0-9]{16,19}|[0-9]{1,40})(?=[uUlL]{0,3}(?![0-9A-Za-z]|\.\d))"  # noqa: E501

Role = Literal[
    "cause",
    "detail",
    "message",
    "lead",
    "echo",
    "context",
    "section",
    "healthy",
    "suspect",
]


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """`follows` marks a failure that is usually the result of one elsewhere."""

    kind: str = ""
    says: str = ""
    next: str = ""
    follows: bool = False


class Pattern(_Entry, frozen=True, kw_only=True, dict=True):
    needles: tuple[str, ...]
    regex: str
    role: Role = "cause"
    step: int = 0
    takes_reason: bool = False
    quiet: bool = False
    as_echo_of: tuple[str, ...] = ()
    seen: str = ""

    @functools.cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.regex.replace(">KEY)", f">{KEY})"))


class Kind(_Entry, frozen=True, kw_only=True):
    family: str = ""


class Code(_Entry, frozen=True, kw_only=True):
    means: str


class Fault(_Entry, frozen=True, kw_only=True):
    regex: str
    means: str
    bits: str = ""
    hang: bool = False


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    always: tuple[str, ...]
    kinds: dict[str, Kind]
    pattern: tuple[Pattern, ...]
    fault: tuple[Fault, ...]
    codes: dict[str, Code]

    @functools.cached_property
    def _needles(self) -> list[tuple[str, int]]:
        return [
            (n, at) for at, pattern in enumerate(self.pattern) for n in pattern.needles
        ]

    def patterns_for(self, text: str) -> list[Pattern]:
        """Those that have a needle in the text."""
        found = {at for needle, at in self._needles if needle in text}
        return [self.pattern[at] for at in sorted(found)]

    def family_of(self, kind: str) -> str:
        return self.kinds[kind].family if kind else ""

    def fault_of(self, text: str | None, bits: str | None) -> Fault | None:
        if text:
            return next((f for f in self.fault if re.search(f.regex, text)), None)
        return next((f for f in self.fault if f.bits == bits), None)


# Any error line of CANN or ATB that no pattern knows.
MESSAGE = Pattern(needles=("[ERROR] ", "[error] ", "[FUNC:"), regex="", role="message")
ECHO = Pattern(needles=(), regex="", role="echo")


@functools.cache
def table() -> Table:
    text = read_text(resource_path("data", "log_patterns.toml"))
    return msgspec.convert(tomllib.loads(text), Table)
