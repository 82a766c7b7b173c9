"""Comparing tensors: metrics, standards and the causes of mismatches."""

from opscope.accuracy._causes import Cause
from opscope.accuracy._compare import compare, compare_files, judge_all as judge_all
from opscope.accuracy._comparison import Comparison
from opscope.accuracy._context import Context, Tiling
from opscope.accuracy._pair import (
    Pair as Pair,
    ReadOptions,
    ShapeMismatchError as ShapeMismatchError,
    load_like as load_like,
    load_pair as load_pair,
)
from opscope.accuracy._rules import Verdict as Verdict
from opscope.accuracy._standards import STANDARDS as STANDARDS, Criteria

__all__ = [
    "Cause",
    "Comparison",
    "Context",
    "Criteria",
    "ReadOptions",
    "Tiling",
    "compare",
    "compare_files",
]
