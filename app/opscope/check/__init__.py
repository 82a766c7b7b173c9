"""Checking a kernel: its golden against a device, and against every compiler stage."""

from opscope.check._check import check, judge_again as judge_again
from opscope.check._repeats import MAX_REPEATS as MAX_REPEATS
from opscope.check._result import CheckRequest, CheckResult

__all__ = ["CheckRequest", "CheckResult", "check"]
