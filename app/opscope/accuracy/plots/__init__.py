"""What the plots of a comparison show, reduced from tensors of any size."""

from opscope.accuracy.plots._distributions import Distributions, distributions
from opscope.accuracy.plots._errors import MEASURES, Element, PairErrors, Values
from opscope.accuracy.plots._grids import grid_lines
from opscope.accuracy.plots._plane import Plane, Projection, Raster, Window
from opscope.accuracy.plots._slices import MAX_SLICES, wrong_shares
