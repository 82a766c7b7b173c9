"""Hunting for the sizes at which a kernel fails, with its tiling as the guide."""

from opscope.tools.sweep._failures import Failure
from opscope.tools.sweep._map import Scale, Spot, scales_of, spots_of
from opscope.tools.sweep._naming import completed
from opscope.tools.sweep._records import Point
from opscope.tools.sweep._request import DEFAULT_BUDGET, Sweep, parse_ranges
from opscope.tools.sweep._result import KeyCoverage, SweepResult
from opscope.tools.sweep._sweep import sweep
