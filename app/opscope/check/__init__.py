"""Checking a kernel: its golden against a device, and against every compiler stage."""

from opscope.check._check import check, check_file, check_stage, judge_again
from opscope.check._outputs import CheckedOutput
from opscope.check._result import Finding, Result
from opscope.check._stages import StageCheck, StageVerdict, locate_device_fault
