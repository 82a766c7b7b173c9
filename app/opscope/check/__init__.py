"""Checking a kernel: its golden against a device, and against every compiler stage."""

from opscope.check._check import check, judge_again
from opscope.check._result import CheckResult
