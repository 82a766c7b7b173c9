"""Checking a kernel: its golden against a device, and against every compiler stage."""

from opscope.check._check import check
from opscope.check._repeats import MAX_REPEATS
from opscope.check._result import CheckedOutput, CheckRequest, CheckResult

__all__ = ["MAX_REPEATS", "CheckRequest", "CheckResult", "CheckedOutput", "check"]
