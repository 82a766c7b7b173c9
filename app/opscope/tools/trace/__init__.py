"""A recorded run: its steps in time, its memory at each, and where its time goes."""

from opscope.tools.trace._advice import Advice
from opscope.tools.trace._chain import MAX_LINKS, Link, chain_of
from opscope.tools.trace._estimate import Estimate, LineTime
from opscope.tools.trace._execution import Execution, trace_check, trace_launches
from opscope.tools.trace._perfetto import write_perfetto
from opscope.tools.trace._replay import UNWRITTEN, Region, Replay, Values
from opscope.tools.trace._schedule import Schedule
from opscope.tools.trace._steps import STEP_UNITS, Steps, next_of
