"""Reading two files as a pair: each fills in what the other leaves open."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from opscope.accuracy._context import Context
from opscope.accuracy._elements import spread, take, widen
from opscope.base import InputError, UnsupportedError
from opscope.case import ReadOptions
from opscope.tensors import (
    LAYOUTS,
    Array,
    Blocking,
    Shape,
    UndescribedError,
    blockings,
    dtype_named,
    dtype_of,
    format_shape,
    layout_named,
    open_tensor,
)


class ShapeMismatchError(UndescribedError):
    """Both tensors can be read, but their shapes differ."""


@dataclass(frozen=True, eq=False)
class Pair:
    """Two arrays of one shape, in row-major order and without padding."""

    golden: Array
    actual: Array
    notes: tuple[str, ...] = ()
    resolution: float = 0.0

    def extend(self, context: Context) -> Context:
        """`context`, with what reading the files has shown."""
        notes = (*context.notes, *self.notes)
        return dataclasses.replace(context, notes=notes, resolution=self.resolution)


def load_pair(
    golden: str | Path, actual: str | Path, options: ReadOptions = ReadOptions()
) -> Pair:
    """Each side is ``FILE`` or ``FILE:NAME``."""
    wanted = _Side("golden", golden, options.golden_layout)
    got = _Side("actual", actual, options.actual_layout)
    _settle_dtypes(wanted, got, options)
    shapes = (options.shape, wanted.logical_shape, got.logical_shape)
    shape = next((shape for shape in shapes if shape is not None), None)
    # A side in a plain layout goes first: it helps to tell how the other is blocked.
    first, second = (got, wanted) if wanted.layout and not got.layout else (wanted, got)
    one = first.read(shape, options.shape is not None, None)
    if shape is None and not first.layout:
        shape = one.shape
    other = second.read(shape, options.shape is not None, one)
    arrays = (one, other) if first is wanted else (other, one)
    require_same_shape(*arrays, "it", actual, f"the golden {golden}")
    return Pair(
        *arrays,
        (*wanted.notes, *got.notes),
        max(wanted.stored.resolution, got.stored.resolution),
    )


def load_like(spec: str | Path, like: Array, layout: str | None = None) -> Array:
    """A further output, such as a second run; if raw, it is taken to be like `like`."""
    side = _Side("further", spec, layout)
    if side.dtype is None or not side.stored.raw:  # integers may hold its bits
        side.describe(dtype_of(like).name)
    array = side.read(like.shape, True, like)
    require_same_shape(like, array, "it", spec)
    return array


def require_same_shape(
    golden: Array,
    other: Array,
    name: str,
    path: str | Path | None = None,
    golden_name: str = "the golden",
) -> None:
    if golden.shape == other.shape:
        return
    hint = "shapes are never broadcast"
    if golden.size == other.size:
        hint = "the sizes agree, so one may be reshaped or transposed"
    if other.ndim > golden.ndim and other.shape[-1] in (8, 16, 32, 64):
        for layout in LAYOUTS.values():
            ways = blockings(layout, golden.shape, dtype_of(other), other.shape)
            if any(way.is_stored_as(other.shape) for way in ways):
                hint = f"that fits {layout.name}: give --actual-layout {layout.name}"
                break
    raise ShapeMismatchError(
        f"{name} has shape {format_shape(other.shape)}, but {golden_name} has shape "
        f"{format_shape(golden.shape)}; {hint}",
        path,
    )


class _Side:
    def __init__(self, role: str, spec: str | Path, layout: str | None) -> None:
        self.role, self.stored = role, open_tensor(spec)
        self.dtype = self.stored.dtype
        self.notes = [f"{role}: {note}" for note in self.stored.notes]
        try:
            self.layout = layout_named(layout or self.stored.layout)
        except InputError as error:
            if layout:
                raise
            advice = f"give --{role}-layout ND to compare it as stored"
            raise UnsupportedError(f"{error.message}; {advice}", spec) from None

    @property
    def logical_shape(self) -> Shape | None:
        return self.stored.logical_shape if self.layout else self.stored.shape

    def describe(self, name: str | None) -> bool:
        """Take the named dtype, if the file leaves room for it."""
        if name and self.stored.accepts(dtype := dtype_named(name)):
            self.dtype = dtype
            return True
        return False

    def read(self, shape: Shape | None, given: bool, other: Array | None) -> Array:
        """`given` tells the user's shape, which wins over one in the file's name."""
        if not self.layout:
            own = None if given else self.stored.shape
            array = self.stored.read(self.dtype, shape if own is None else own)
        elif shape is None:
            array = self.stored.read(self.dtype)
            self.notes.append(
                f"{self.role}: compared as stored in {self.layout.name}, padding "
                "included; give --shape to leave the padding out"
            )
        else:
            array = self._unblocked(shape, other)
        if self.stored.raw or self.dtype != self.stored.dtype:
            reading = f"{dtype_of(array)} {format_shape(array.shape)}"
            self.notes.append(f"{self.role}: read as {reading}")
        return array

    def _unblocked(self, shape: Shape, other: Array | None) -> Array:
        assert self.layout
        if self.stored.raw:
            stored = dataclasses.replace(self.stored, shape=None).read(self.dtype)
        else:
            stored = self.stored.read(self.dtype)
        dtype, stored_shape = dtype_of(stored), self.stored.shape or ()
        ways = list(blockings(self.layout, shape, dtype, stored_shape))
        if not ways:
            raise UndescribedError(
                f"{self.layout.name} cannot hold the shape {format_shape(shape)}: it "
                f"needs the axes {self.layout.origins[0].replace('BMC', '..., M, N')}",
                self.stored.source,
            )
        fitting = [way for way in ways if way.is_stored_as(stored_shape)]
        fitting = fitting or [way for way in ways if way.size == stored.size]
        if not fitting:
            raise UndescribedError(
                f"{dtype} {format_shape(shape)} in {ways[0]} needs "
                f"{ways[0].size * dtype.bits // 8} bytes of data, but there are "
                f"{stored.size * dtype.bits // 8}",
                self.stored.source,
            )
        way = fitting[0]
        if other is not None and other.shape == shape and other.size:
            way = min(fitting, key=lambda way: _distance(way, stored, other))
        array, dirty = way.unblock(stored)
        note = f"{self.role}: converted from {way}"
        if padding := stored.size - array.size:
            note += f", leaving out {padding:,} elements of padding"
            note += f", of which {dirty:,} are not zero" if dirty else ""
        self.notes.append(note)
        return array


def _distance(way: Blocking, stored: Array, other: Array) -> float:
    flat = spread(other.size, 1024)
    with np.errstate(all="ignore"):
        errors = widen(take(stored, way.offsets(flat))) - widen(take(other, flat))
        return float(np.nan_to_num(np.abs(errors), nan=0, posinf=0).sum())


def _settle_dtypes(wanted: _Side, got: _Side, options: ReadOptions) -> None:
    sides = (wanted, got)
    # With no raw side, --dtype can only mean integers that hold another type's bits.
    unsettled = [s for s in sides if s.stored.raw or s.dtype is None] or sides
    for side in unsettled:
        side.describe(options.dtype)
    for side, name in zip(
        sides, (options.golden_dtype, options.actual_dtype), strict=True
    ):
        if name and not side.describe(name) and dtype_named(name) != side.dtype:
            raise UndescribedError(
                f"holds {side.dtype}, which cannot be read as {name}",
                side.stored.source,
            )
    for side, other in (sides, sides[::-1]):
        if side.dtype is None and other.dtype:
            side.describe(other.dtype.name)
    if options.dtype and dtype_named(options.dtype) not in (wanted.dtype, got.dtype):
        got.notes.append("--dtype was not used: both files state their own")
