"""The three answers of everything that judges."""

from collections.abc import Iterable
from typing import Literal

# "inconclusive": nothing is known to be wrong, but what was asked for was not checked.
Verdict = Literal["pass", "fail", "inconclusive"]

_RANKS: tuple[Verdict, ...] = ("pass", "inconclusive", "fail")


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """Of none at all, inconclusive: nothing was checked."""
    return max(verdicts, key=_RANKS.index, default="inconclusive")
