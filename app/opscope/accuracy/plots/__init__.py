"""What the plots of a comparison show, reduced from tensors of any size."""

from opscope.accuracy.plots._distributions import (
    Distributions as Distributions,
    distributions as distributions,
)
from opscope.accuracy.plots._grids import grid_lines as grid_lines
from opscope.accuracy.plots._plane import (
    Plane as Plane,
    Projection as Projection,
    Raster as Raster,
    Window as Window,
)
from opscope.accuracy.plots._survey import (
    MEASURES as MEASURES,
    Element as Element,
    Survey as Survey,
    Values as Values,
)

__all__: list[str] = []
