"""Checking a kernel: its golden against a device, and against every compiler stage."""

from opscope.check._check import check, judge_again
from opscope.check._repeats import MAX_REPEATS
from opscope.check._result import CheckRequest, CheckResult

__all__ = [
    "MAX_REPEATS",
    "CheckRequest",
    "CheckResult",
    "check",
    "judge_again",
]
