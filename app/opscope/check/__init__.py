"""Checking a kernel: its golden against a device, and against every compiler stage."""

from opscope.check._check import check
from opscope.check._evidence import check_file, check_stage, judge_again, record_run
from opscope.check._launch import Compiles, as_recordable, check_launch
from opscope.check._outputs import CheckedOutput
from opscope.check._result import Finding, Result
from opscope.check._script import ScriptChecker, serve_launches
from opscope.check._script_result import CheckedLaunch, ScriptResult
from opscope.check._side_by_side import Fact, Side, SideBySide, check_side_by_side
from opscope.check._stages import StageCheck, StageVerdict, locate_device_fault
