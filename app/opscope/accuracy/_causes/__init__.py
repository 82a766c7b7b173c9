"""Naming where and why a result is wrong."""

from dataclasses import dataclass

from opscope.accuracy._mask import Mask


@dataclass(frozen=True)
class Cause:
    kind: str
    summary: str


def find_causes(*args: object) -> tuple[Cause, ...]:
    mask = next(arg for arg in args if isinstance(arg, Mask))
    return (Cause("unexplained", "no cause was tested"),) if mask.count else ()
