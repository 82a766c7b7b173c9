"""Values that differ between blocks which run in lockstep.

`Lanes` passes for one block's array, so an op's step is written once and serves both.
Whatever needs a single value, such as a branch or a size, raises `Diverged` if the
blocks do not agree on it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from opscope.tensors import Array


class Diverged(Exception):
    """Blocks with equal `keys` may stay together; without keys, none may."""

    def __init__(self, keys: Array | None = None) -> None:
        self.keys = keys


class Lanes(NDArrayOperatorsMixin):
    """`stack` has one more axis than `shape`: the first, with a lane for each block."""

    __slots__ = ("dtype", "ndim", "shape", "stack")

    def __init__(self, stack: Array) -> None:
        self.stack, self.dtype = stack, stack.dtype
        self.shape, self.ndim = stack.shape[1:], stack.ndim - 1

    @property
    def size(self) -> int:
        return self.stack.size // len(self.stack)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def mT(self) -> "Lanes":
        return Lanes(self.stack.mT)

    def astype(self, dtype: Any, copy: bool = True) -> "Lanes":
        return Lanes(self.stack.astype(dtype, copy=copy))

    def view(self, dtype: Any) -> "Lanes":
        if np.dtype(dtype).itemsize != self.itemsize:
            raise Diverged
        return Lanes(self.stack.view(dtype))

    def copy(self) -> "Lanes":
        return Lanes(self.stack.copy())

    def reshape(self, shape: int | Sequence[int]) -> "Lanes":
        sizes = (shape,) if isinstance(shape, int) else shape
        return Lanes(self.stack.reshape(len(self.stack), *sizes))

    def transpose(self, axes: Sequence[int]) -> "Lanes":
        return Lanes(self.stack.transpose(0, *self._shifted(axes)))

    def squeeze(self, axis: int | None = None) -> "Lanes":
        ones = [a for a, size in enumerate(self.shape) if size == 1]
        return Lanes(self.stack.squeeze(self._shifted(ones if axis is None else axis)))

    def any(self) -> "Lanes":
        return Lanes(np.asarray(self.stack.reshape(len(self.stack), -1).any(1)))

    def _shifted(self, axes: int | Sequence[int]) -> tuple[int, ...]:
        return tuple(
            [a + (a >= 0) for a in ([axes] if isinstance(axes, int) else axes)]
        )

    def _agreed(self) -> Any:
        values = self.stack.reshape(len(self.stack))
        if (values != values[0]).any():
            raise Diverged(values)
        return values[0]

    def __bool__(self) -> bool:
        return bool(self.astype(bool)._agreed())

    def __int__(self) -> int:
        return int(self._agreed())

    __index__ = __int__

    def __array__(self, *_: object, **__: object) -> Array:
        raise Diverged

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("__") else Diverged

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if all(part is ... or isinstance(part, int | slice) for part in parts):
            return Lanes(self.stack[:, *parts])
        return _lane_by_lane(lambda array, at: array[at], (self, parts), {})

    def __setitem__(self, index: Any, values: Any) -> None:
        part = self[index]
        part.stack[...] = _aligned(values, part.ndim)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any
    ) -> Any:
        if "out" in options:
            raise Diverged
        if method == "reduce":
            options["axis"] = self._shifted(options["axis"])
            return Lanes(ufunc.reduce(self.stack, **options))
        rank = max([getattr(value, "ndim", 0) for value in inputs])
        if method != "__call__" or ufunc.nout > 1 or (ufunc.signature and rank < 2):
            return _lane_by_lane(getattr(ufunc, method), inputs, options)
        return Lanes(ufunc(*[_aligned(value, rank) for value in inputs], **options))

    def __array_function__(
        self, function: Any, _: object, arguments: Any, options: dict[str, Any]
    ) -> Any:
        if function is np.ndim:
            return self.ndim
        if function is np.broadcast_to:
            shape = (len(self.stack), *arguments[1])
            return Lanes(np.broadcast_to(_aligned(self, len(shape) - 1), shape))
        if function in (np.where, np.clip, np.nan_to_num):
            rank = max(map(np.ndim, arguments))
            return Lanes(function(*[_aligned(a, rank) for a in arguments], **options))
        return _lane_by_lane(function, arguments, options)


def _aligned(value: Any, rank: int) -> Any:
    """What broadcasts against a stack whose lanes have `rank` axes."""
    if type(value) is not Lanes:
        return value
    if value.ndim == rank:
        return value.stack
    return value.stack[:, *[None] * (rank - value.ndim)]


def _lane_by_lane(
    function: Callable[..., Any], arguments: Sequence[Any], options: dict[str, Any]
) -> Any:
    counts = []

    def pick(value: Any, lane: int) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(pick(part, lane) for part in value)
        if type(value) is not Lanes:
            return value
        counts.append(len(value.stack))
        return value.stack[lane, ...]

    pick(arguments, 0)
    results = [function(*pick(arguments, n), **options) for n in range(counts[0])]
    # A function with no result has written into an array that all lanes share.
    if not isinstance(results[0], np.ndarray | np.generic | bool):
        raise Diverged
    return Lanes(np.stack(results))


def as_array(value: Any) -> Array:
    """``np.asarray``, which lets lanes through."""
    return value if type(value) is Lanes else np.asarray(value)  # type: ignore[return-value]


def as_offset(value: Any) -> int:
    """``int``, for an offset into memory, on which the blocks need not agree."""
    return value.astype(np.int64, False) if type(value) is Lanes else int(value)  # type: ignore[return-value]


def updated(array: Array, index: Any, values: Any) -> Array:
    """A copy of `array` with `values` at `index`."""
    result = array.copy()
    if type(values) is Lanes and isinstance(result, np.ndarray):
        result = as_array(Lanes(np.stack([array] * len(values.stack))))
    result[index] = values
    return result
