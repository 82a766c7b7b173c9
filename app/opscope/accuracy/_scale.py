"""How large an element's neighbours are: its row's scale times its column's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from opscope.accuracy import _limits as limits
from opscope.accuracy._elements import (
    CHUNK,
    chunks,
    decode,
    distinct,
    is_decodable,
    spread,
    take,
    widen,
)
from opscope.tensors import Array


class LocalScale:
    """From the golden alone, so that no fault can inflate it.

    A row is a run of `span` flat elements. Its scale is an RMS, as a sum's noise
    follows that, and is measured when first asked for. A column's factor is a median
    over sampled rows. Zeros, masks and values that are not finite count in neither.
    Callers silence NumPy's floating-point warnings.
    """

    def __init__(self, golden: Array) -> None:
        self._golden = golden
        self.span, self._width = row_layout(golden)
        self._rows = np.full(-(-golden.size // self.span), np.nan)
        rows = sampled_rows(golden)
        values = np.abs(self._values(rows), dtype=np.float64)
        self.ceiling = _mask_level(widen(take(golden, spread(golden.size, 1 << 14))))
        values[~((values > 0) & (values < self.ceiling))] = np.nan
        medians, _ = _medians(values)
        self._columns = _column_factors(values / medians[:, None], self._width)
        # Squares are taken in this unit, so that they stay within their type's range.
        self._unit = float(np.nan_to_num(_medians(medians[None])[0][0])) or 1.0
        scales = np.sort(self._measure(rows)[0])
        scales = scales[scales > 0]
        self.usual = float(scales[scales.size // 2]) if scales.size else 0.0
        self.large = float(scales[scales.size * 3 // 4]) if scales.size else 0.0

    def at(self, flat: Array) -> Array:
        row = flat // self.span
        scales = self._rows[row]
        if (unknown := np.isnan(scales)).any():
            rows = distinct(row[unknown])
            for start, stop in chunks(0, rows.size, max(CHUNK // 4 // self.span, 1)):
                found, count = self._measure(rows[start:stop])
                # A row is taken to be smaller than usual only beyond doubt.
                likely = np.fmin(found * limits.doubt(count), self.usual)
                self._rows[rows[start:stop]] = np.maximum(found, likely)
            scales = self._rows[row]
        return np.asarray(scales * self._columns[flat % self._width])

    def bound(self, largest: float, start: int, stop: int) -> float:
        """On the scales of these elements, of which none is larger than `largest`."""
        if start % self.span or stop % self.span:  # the rows at the ends reach further
            largest = max(largest, self.at(np.array([start, stop - 1])).max())
        most = largest / self._columns.min()
        return float(max(most, self.usual) * self._columns.max())

    def _values(self, rows: Array) -> Array:
        golden, span = self._golden, self.span
        starts = np.minimum(rows * span, golden.size - span)
        if golden.flags.c_contiguous and is_decodable(golden):
            values = sliding_window_view(golden.reshape(-1), span)[starts]
        else:
            values = take(golden, np.add.outer(starts, np.arange(span)))
        if not is_decodable(values):
            return np.abs(widen(values))
        flat = decode(values.reshape(-1), np.empty(values.size, np.float32))[0]
        return flat.reshape(values.shape)

    def _measure(self, rows: Array) -> tuple[Array, Array]:
        """Each row's RMS without the column factors, and how many values show it."""
        values = self._values(rows)
        if self.ceiling < np.inf or not np.isfinite(values.sum()):
            values = np.where(np.abs(values) < self.ceiling, values, 0)
        count = np.full(len(rows), self.span)
        if not values.all():
            count = np.count_nonzero(values, axis=1)
        weights = np.tile(1 / (self._columns * self._unit), self.span // self._width)
        scaled = values * weights.astype(values.dtype)
        squares = np.vecdot(scaled, scaled).astype(np.float64)
        if (odd := ~((squares > 1e-30) & (squares < np.inf)) & (count > 0)).any():
            scaled = values[odd] * weights  # beyond float32's range
            squares[odd] = np.vecdot(scaled, scaled)
        found = self._unit * np.sqrt(squares / np.maximum(count, 1))
        return np.nan_to_num(found, posinf=0), count


def row_layout(golden: Array) -> tuple[int, int]:
    """The length of the runs that stand for rows, and the number of columns."""
    lengths = [length for length in golden.shape if length > 1]
    if len(lengths) < 2:
        return min(golden.size, limits.VECTOR_RUN), 1
    if (width := lengths[-1]) > limits.WIDEST:
        return limits.WIDEST, 1
    return min(golden.size, -(-limits.NARROWEST // width) * width), width


def sampled_rows(golden: Array) -> Array:
    span, _ = row_layout(golden)
    return spread(
        -(-golden.size // span), max(limits.SAMPLE // span, limits.FEWEST_ROWS)
    )


def sampled_elements(golden: Array) -> Array:
    """The flat indices of the sampled rows: all of a small tensor."""
    span, _ = row_layout(golden)
    flat = np.add.outer(sampled_rows(golden) * span, np.arange(span)).reshape(-1)
    return np.asarray(flat[flat < golden.size])


def _medians(values: Array) -> tuple[Array, Array]:
    """Of each row, leaving out NaN; and how many values each stands on."""
    count = np.count_nonzero(values == values, axis=1)
    return np.sort(values)[np.arange(len(values)), count // 2], count


def _column_factors(values: Array, width: int) -> Array:
    """1, except for columns that differ from the others beyond doubt."""
    columns = values.reshape(-1, width).T
    if width == 1 or columns.shape[1] < limits.FEWEST_ROWS:
        return np.ones(width)
    medians, count = _medians(columns)
    factors, doubt = medians / _medians(medians[None])[0], limits.doubt(count) ** 1.5
    factors = np.where(factors > doubt, factors, np.fmin(factors * doubt, 1))
    return np.asarray(factors.clip(1e-30, 1e30))


def _mask_level(sample: Array) -> float:
    """The magnitude from which values are a mask's constant, and no data."""
    sample = sample[np.isfinite(sample) & (sample != 0)]
    sizes = np.sort(np.abs(sample))
    gaps = (sizes[1:] >= limits.MASK_MAGNITUDE) & (
        sizes[1:] / limits.MASK_GAP > sizes[:-1]
    )
    # Below the gap must lie real data, not one sum that happened to cancel.
    gaps[: max(sizes.size // 100, 2)] = False
    if not gaps.any():
        return np.inf
    level = sizes[np.argmax(gaps) + 1] / 2
    above = sample[np.abs(sample) > level].real
    is_mask = (above < 0).all() or (above.size > sample.size / 10 and not np.ptp(above))
    return float(level) if is_mask else np.inf
