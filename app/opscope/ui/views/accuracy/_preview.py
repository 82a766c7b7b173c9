"""A quick look at two files as they would be read, and the readings that fit."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from opscope.accuracy import Pair, load_pair
from opscope.accuracy.plots import Projection
from opscope.base import OpscopeError, Task
from opscope.case import ReadOptions
from opscope.tensors import (
    LAYOUTS,
    Array,
    dtype_named,
    dtype_of,
    format_shape,
    is_complex,
    list_members,
    open_tensor,
    split_spec,
    to_float64,
)
from opscope.ui.views.accuracy._reading import Files
from opscope.ui.views.accuracy._words import briefly, sentence, trouble, worth_reading

_USUAL_TYPES = ("float16", "bfloat16", "float32", "int8", "uint8", "int32", "int64")
_THUMBNAIL = (48, 128)
_SAMPLE = 4096
_MOST_SUGGESTIONS = 4


@dataclass(frozen=True, eq=False)
class SidePreview:
    members: tuple[str, ...] = ()
    text: str = ""
    values: Array | None = None


@dataclass(frozen=True, eq=False)
class Preview:
    """`suggestions` are other ways to read the files that fit, the likeliest first."""

    sides: tuple[SidePreview, ...]
    message: str
    readable: bool = False
    suggestions: tuple[tuple[str, ReadOptions], ...] = ()


def preview(files: Files, task: Task) -> Preview:
    options, specs = files.options, (files.golden, files.actual)
    try:
        pair = load_pair(*specs, options) if all(specs) else None
        message = "Choose both files."
    except OpscopeError as error:
        pair, message = None, trouble(error)
    if pair is None:
        types = (options.golden_dtype, options.actual_dtype)
        sides = tuple(_alone(*each, options) for each in zip(specs, types, strict=True))
        return Preview(sides, message, False, _suggestions(files, None, task))
    share = _agreement(pair)
    lines = [f"{share:.0%} of a sample of the elements agree."]
    lines += worth_reading(pair.notes)
    sides = tuple(map(_side, specs, (pair.golden, pair.actual)))
    better = _suggestions(files, share, task) if share < 0.5 else ()
    return Preview(sides, " ".join(lines), True, better)


def _side(spec: str, array: Array) -> SidePreview:
    members, text = list_members(split_spec(spec)[0]), format_shape(array.shape)
    text = f"{dtype_of(array)} {text}"
    if not array.size:
        return SidePreview(members, text)
    projection = Projection.default(array.shape)
    width = projection.fold or array.shape[projection.columns]
    rows, columns = (
        np.linspace(0, length - 1, min(length, most)).astype(int)
        for length, most in zip((array.size // width, width), _THUMBNAIL, strict=True)
    )
    values = _numbers(array.flat[np.add.outer(rows * width, columns)])
    first = ", ".join(briefly(value, 4) for value in _numbers(array.flat[:6]).tolist())
    return SidePreview(members, f"{text}:  {first}{', …' * (array.size > 6)}", values)


def _numbers(array: Array) -> Array:
    with np.errstate(all="ignore"):
        return to_float64(np.abs(array) if is_complex(array) else array)


def _alone(spec: str, dtype: str | None, options: ReadOptions) -> SidePreview:
    """As much as one file gives by itself."""
    members: tuple[str, ...] = ()
    try:
        if not spec:
            return SidePreview()
        members = list_members(split_spec(spec)[0])
        stored = open_tensor(spec)
    except OpscopeError as error:
        return SidePreview(members, sentence(error.message))
    for shape in (options.shape, None):
        with contextlib.suppress(OpscopeError):
            return _side(
                spec, stored.read(dtype_named(dtype) if dtype else None, shape)
            )
    return SidePreview(members, f"{stored.data.nbytes:,} bytes of raw data")


def _sample(array: Array) -> Array:
    flat = np.linspace(0, array.size - 1, min(array.size, _SAMPLE)).astype(int)
    return _numbers(array.flat[flat])


def _largest(array: Array) -> float:
    """The wrong type usually betrays itself by absurd values."""
    return float(np.nanmax(np.abs(_sample(array)), initial=0))


def _agreement(pair: Pair) -> float:
    """Loosely: the question is whether these are the same numbers at all."""
    if not pair.golden.size:
        return 1.0
    golden, actual = _sample(pair.golden), _sample(pair.actual)
    with np.errstate(all="ignore"):
        return float(np.isclose(actual, golden, 0.05, 0, equal_nan=True).mean())


def _readings(files: Files) -> Iterator[tuple[str, ReadOptions]]:
    options = files.options
    golden, actual = map(open_tensor, (files.golden, files.actual))
    for name in _USUAL_TYPES:
        as_golden = dataclasses.replace(options, golden_dtype=name)
        as_actual = dataclasses.replace(options, actual_dtype=name)
        if golden.raw and actual.raw:
            yield f"Both {name}", dataclasses.replace(as_golden, actual_dtype=name)
        elif golden.raw:
            yield f"Golden {name}", as_golden
        if actual.raw and (golden.dtype or options.golden_dtype):
            yield f"Actual {name}", as_actual
    for name in LAYOUTS:
        yield f"Actual in {name}", dataclasses.replace(options, actual_layout=name)


def _suggestions(
    files: Files, to_beat: float | None, task: Task
) -> tuple[tuple[str, ReadOptions], ...]:
    found = []
    with contextlib.suppress(OpscopeError):
        for title, options in _readings(files) if files.golden and files.actual else ():
            task.check()
            with contextlib.suppress(OpscopeError):
                pair = load_pair(files.golden, files.actual, options)
                share, largest = _agreement(pair), _largest(pair.actual)
                if to_beat is None or share > to_beat + 0.2:
                    text = (
                        f"{title} ({share:.0%} agree, values up to {briefly(largest)})"
                    )
                    found.append((share, text, options))
    # Two raw files agree about as well in any one type, so near ties keep their order.
    best = max((share for share, _, _ in found), default=0)
    found.sort(key=lambda each: max(best - each[0], 0.1))
    return tuple((title, options) for _, title, options in found[:_MOST_SUGGESTIONS])
