"""Comparing tensors: metrics, standards and the causes of mismatches."""

from opscope.accuracy._causes import Cause
from opscope.accuracy._compare import compare, compare_files, judge_all
from opscope.accuracy._comparison import Comparison
from opscope.accuracy._context import Context, Tiling
from opscope.accuracy._pair import Pair, ShapeMismatchError, load_like, load_pair
from opscope.accuracy._region import Region, axis_nouns
from opscope.accuracy._rules import StandardVerdict
from opscope.accuracy._standards import STANDARDS, standard_of
