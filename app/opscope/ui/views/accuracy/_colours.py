"""Values and errors as colours that colour-blind people can tell apart too."""

import functools
import math
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPen

from opscope.tensors import Array
from opscope.ui import theme

# None of these is in any ramp.
SPECIALS = {"NaN": "#ff3bd4", "+Inf": "#ff4a1c", "−Inf": "#c9c9c9"}
_STEPS = 256
_GRID_STYLES = {
    "bytes": (1, 200, Qt.PenStyle.DotLine),
    "tiles": (1, 100, Qt.PenStyle.SolidLine),
    "cores": (2, 140, Qt.PenStyle.SolidLine),
}


def rgb(colour: str) -> np.uint32:
    return np.uint32(QColor(colour).rgba())


@functools.cache
def _ramp(*stops: str) -> Array:
    """From colours, or from the name of a colour map."""
    colours = pg.ColorMap(None, stops) if stops[1:] else pg.colormap.get(stops[0])
    r, g, b = colours.getLookupTable(nPts=_STEPS, alpha=False).astype(np.uint32).T
    return np.asarray(0xFF000000 | r << 16 | g << 8 | b)


def value_ramp() -> Array:
    return _ramp("viridis")


def error_ramps() -> tuple[Array, Array]:
    """For errors within the tolerance, and for mismatches."""
    if theme.colours().dark:
        return _ramp("#232b3a", "#44699c"), _ramp("#d9580d", "#ffa424", "#fff0a0")
    return _ramp("#edf2f9", "#8fb1dc"), _ramp("#ffb020", "#e2590b", "#7d1206")


def mismatch_colour() -> QColor:
    return QColor(int(error_ramps()[1][_STEPS // 2]))


def grid_pen(grid: str, on_values: bool) -> QPen:
    """Told apart by weight and dashes, and in no colour that could pass for data."""
    colour = QColor("white") if on_values else theme.colours()["text"]
    width, alpha, style = _GRID_STYLES[grid]
    colour.setAlpha(alpha if on_values else alpha * 2 // 3)
    pen = QPen(colour, width, style)
    pen.setCosmetic(True)
    return pen


def _steps(shares: Array) -> Array:
    return np.asarray(np.nan_to_num(shares).clip(0, 1) * (_STEPS - 1)).astype(np.uint8)


def colour_values(values: Array, low: float, high: float) -> Array:
    with np.errstate(all="ignore"):
        pixels: Array = value_ramp()[_steps((values - low) / (high - low))]
    if not np.isfinite(values).all():
        for name, where in specials_in(values).items():
            pixels[where] = rgb(SPECIALS[name])
    return pixels


def specials_in(values: Array) -> dict[str, Array]:
    found = np.isnan(values), values == np.inf, values == -np.inf
    return {n: where for n, where in zip(SPECIALS, found, strict=True) if where.any()}


@dataclass(frozen=True)
class ErrorScale:
    """Logarithmic, over whole powers of ten."""

    low: float = 0.01
    high: float = 1.0
    is_empty: bool = False

    @classmethod
    def of(cls, errors: Array) -> "ErrorScale":
        positive = errors[(errors > 0) & np.isfinite(errors)]
        if not positive.size:
            return cls(is_empty=True)
        top = math.ceil(math.log10(positive.max()))
        usual = np.quantile(positive[:: positive.size // 4096 + 1], 0.02)
        return cls(10.0 ** min(math.floor(math.log10(usual)), top - 2), 10.0**top)

    def colours(self, errors: Array, wrong: Array) -> Array:
        with np.errstate(all="ignore"):
            steps = _steps(np.log(errors / self.low) / math.log(self.high / self.low))
        within, beyond = error_ramps()
        pixels: Array = np.where(wrong, beyond[steps], within[steps])
        pixels[(errors == 0) & ~wrong] = rgb(theme.colours().base)
        pixels[np.isinf(errors)] = rgb(SPECIALS["NaN"])
        return pixels


def colour_mask(wrong: Array) -> Array:
    within, beyond = error_ramps()
    return np.asarray(np.where(wrong, beyond[_STEPS // 2], within[0]))


def to_image(pixels: Array) -> QImage:
    height, width = pixels.shape
    data = pixels.astype(np.uint32).tobytes()
    return QImage(data, width, height, 4 * width, QImage.Format.Format_ARGB32).copy()
