"""Plots that need no Qt: heatmaps as PNG data, and charts as SVG coordinates."""

import base64
import math
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from opscope.base import Task
from opscope.tensors import Array, is_complex, to_float64
from opscope.tools.sweep import SweepResult, scales_of, spots_of

_MAX_ROWS, _MAX_COLUMNS = 160, 320
_CHUNK = 1 << 18
# Stops along viridis and inferno, which colour-blind people can read.
_VALUES = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
_ERRORS = ("#000004", "#57106e", "#bc3754", "#f98e09", "#fcffa4")
_NON_FINITE = (0, 229, 255)
_KEYS = ("#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#7a5cc6")

CHART_WIDTH, CHART_HEIGHT = 800, 160
_OWN_LINE = 20  # pixels between the log scale and the values that it cannot hold


@dataclass(frozen=True)
class Heatmap:
    title: str
    png: str  # base64
    low: float
    high: float
    colours: tuple[str, ...]


def heatmaps(golden: Array, actual: Array, *, task: Task) -> tuple[Heatmap, ...]:
    """Golden, actual and error. Each cell shows its worst element, so none hides."""
    if not golden.size:
        return ()
    columns = golden.shape[-1] if golden.ndim else 1
    if columns == golden.size > _MAX_COLUMNS:
        columns = 1 << math.ceil(math.log2(golden.size) / 2)
    rows = -(-golden.size // columns)
    height, width = min(rows, _MAX_ROWS), min(columns, _MAX_COLUMNS)
    worst = np.zeros(height * width)
    shown = np.zeros((2, height * width))
    flats = golden.reshape(-1), actual.reshape(-1)
    for start in range(0, golden.size, _CHUNK):
        task.check()
        g, a = (_numbers(flat[start : start + _CHUNK]) for flat in flats)
        with np.errstate(all="ignore"):
            error = np.nan_to_num(np.abs(a - g), nan=np.inf, posinf=np.inf)
        error[(a == g) | (np.isnan(a) & np.isnan(g))] = 0
        row, column = np.divmod(np.arange(start, start + g.size), columns)
        cell = row * height // rows * width + column * width // columns
        np.maximum.at(worst, cell, error)
        best = error == worst[cell]
        shown[:, cell[best]] = [
            np.abs(x) if is_complex(x) else x for x in (g[best], a[best])
        ]
    values = shown.reshape(2, height, width)
    # The golden sets the scale: one wild device value would flatten both pictures.
    scale = _finite_range(values[0])
    errors = (0.0, _finite_range(worst)[1])
    return (
        _heatmap("Golden", values[0], scale, _VALUES),
        _heatmap("Actual", values[1], scale, _VALUES),
        _heatmap("Absolute error", worst.reshape(height, width), errors, _ERRORS),
    )


def _numbers(array: Array) -> Array:
    return array.astype(np.complex128) if is_complex(array) else to_float64(array)


def _finite_range(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def _heatmap(
    title: str, values: Array, scale: tuple[float, float], colours: tuple[str, ...]
) -> Heatmap:
    low, high = scale
    with np.errstate(all="ignore"):
        position = np.nan_to_num((values - low) / ((high - low) or 1))
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    steps = np.linspace(0, 1, len(colours))
    pixels = np.stack([np.interp(position, steps, c) for c in stops.T], -1).round()
    pixels[~np.isfinite(values)] = _NON_FINITE
    png = base64.b64encode(_png(pixels.astype(np.uint8))).decode()
    return Heatmap(title, png, low, high, colours)


def _png(rgb: Array) -> bytes:
    def chunk(data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data) - 4)
            + data
            + struct.pack(">I", zlib.crc32(data))
        )

    height, width, _ = rgb.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    lines = b"".join(b"\0" + line.tobytes() for line in rgb)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


@dataclass(frozen=True)
class Sample:
    position: int
    error: float
    passed: bool
    name: str


@dataclass(frozen=True)
class Chart:
    """Errors on a log scale, in pixels from the top left."""

    title: str
    points: tuple[tuple[int, int, Sample], ...]
    ticks: tuple[tuple[int, str], ...]
    marker: int | None


def error_chart(
    title: str, samples: Iterable[Sample], count: int, marked: int | None
) -> Chart | None:
    """Zero gets a line of its own at the bottom, and NaN and Inf one at the top."""
    samples = list(samples)
    if not samples:
        return None
    logs = [math.log10(s.error) for s in samples if 0 < s.error < math.inf] or [-1]
    low, high = math.floor(min(logs)), math.floor(max(logs)) + 1
    step = -(-(high - low) // 5)

    broken = not all(math.isfinite(s.error) for s in samples)
    top, bottom = _OWN_LINE * broken, CHART_HEIGHT - _OWN_LINE

    def x(position: int) -> int:
        return round((position + 0.5) / count * CHART_WIDTH)

    def y(error: float) -> int:
        if not 0 < error < math.inf:
            return CHART_HEIGHT if error == 0 else 0
        return top + round((high - math.log10(error)) / (high - low) * (bottom - top))

    # One point per spot, failures on top: 10,000 pairs must not make 10,000 elements.
    spots = {
        (x(s.position) // 3, y(s.error) // 3, s.passed): (x(s.position), y(s.error), s)
        for s in sorted(samples, key=lambda s: not s.passed)
    }
    powers = range(max(low, -323), min(high, 308) + 1, step)
    ticks = ((CHART_HEIGHT, "0"), *((y(10.0**p), f"1e{p}") for p in powers))
    ticks += ((0, "NaN/Inf"),) * broken
    return Chart(
        title, tuple(spots.values()), ticks, None if marked is None else x(marked)
    )


@dataclass(frozen=True)
class SizeMap:
    """In pixels from the top left. A spot has its status, its colour and its words."""

    title: str
    spots: tuple[tuple[int, int, str, str, str], ...]
    across: tuple[tuple[int, str], ...]
    up: tuple[tuple[int, str], ...]
    colours: dict[str, str]  # by key


def size_map(result: SweepResult) -> SizeMap:
    across, up = scales_of(result)[:2]
    colours = {key: _KEYS[at % len(_KEYS)] for at, key in enumerate(result.reached)}
    height, spots = 2 * CHART_HEIGHT, {}
    for spot in spots_of(result, across, up):
        x, y = round(spot.x * CHART_WIDTH), round((1 - spot.y) * height)
        colour, words = (
            colours.get(spot.key, _KEYS[0]),
            result.space.describe(spot.point),
        )
        spots[x // 3, y // 3, spot.status] = x, y, spot.status, colour, words
    return SizeMap(
        f"{across.name} across" + f", {up.name} up" * bool(up.name),
        tuple(spots.values()),
        tuple((round(at * CHART_WIDTH), text) for at, text in across.ticks),
        tuple((round((1 - at) * height), text) for at, text in up.ticks if up.name),
        colours,
    )
