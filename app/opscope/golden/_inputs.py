"""A kernel's inputs: read from the user's files, or generated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.base import InputError, OpscopeError, UnsupportedError
from opscope.case import GoldenOptions
from opscope.golden._input_domains import find_needs
from opscope.golden._named import input_specs
from opscope.golden._sizes import Sizes
from opscope.interpret import require_memory
from opscope.mlir import ir
from opscope.tensors import (
    AUTO,
    Array,
    IndexRange,
    Shape,
    distribution_named,
    dtype_of,
    format_shape,
    load_array,
    random_array,
    random_indices,
    round_to,
    split_spec,
)

_TORCH_SCALARS = {
    "torch.int": np.int64,
    "torch.float": np.float64,
    "torch.number": np.float64,
    "torch.bool": np.bool_,
}


@dataclass(frozen=True, eq=False)
class Input:
    """`free` is whether Opscope may draw it again from another distribution."""

    array: Array
    source: str
    free: bool = False


def is_torch_scalar(of: ir.Type) -> bool:
    return isinstance(of, ir.DialectType) and of.name in _TORCH_SCALARS


def dtype_for(argument: ir.Value, entry: ir.Operation) -> np.dtype[Any]:
    of = argument.type
    if isinstance(of, ir.DialectType) and is_torch_scalar(of):
        return np.dtype(_TORCH_SCALARS[of.name])
    try:
        if isinstance(of, ir.ShapedType) and of.kind == "memref":
            raise UnsupportedError(
                "a kernel on buffers has no golden of its own; Check simulates it"
            )
        return of.dtype
    except UnsupportedError as error:
        raise UnsupportedError(
            f"the input {argument.name} is a {of}: {error.message}", *entry.location
        ) from None


def read_given(
    entry: ir.Operation, options: GoldenOptions
) -> tuple[dict[int, Input], dict[int, Shape]]:
    """The inputs that come from files, and the shapes that are asked for."""
    arguments, path = entry.body.arguments, entry.location.path
    names = [argument.name for argument in arguments]
    files, shapes = {}, {}
    for at, spec in input_specs(
        options, names, entry.attributes["sym_name"], path
    ).items():
        argument = arguments[at]
        of, dtype = argument.type, dtype_for(argument, entry)
        if spec.file:
            files[at] = _read(spec.file, argument, dtype)
        elif spec.shape is None:
            raise InputError(f"{argument.name} is no buffer, so it shares none", path)
        elif spec.dtype != dtype_of(dtype) or not _admits(of, spec.shape):
            wanted = f"{spec.dtype}{format_shape(spec.shape)}"
            raise InputError(f"{argument.name} is a {of}, not {wanted}", path)
        else:
            shapes[at] = spec.shape
    return files, shapes


def _admits(of: ir.Type, shape: Shape) -> bool:
    return of.admits(shape) if isinstance(of, ir.ShapedType) else not shape


def _read(spec: str, argument: ir.Value, dtype: np.dtype[Any]) -> Input:
    of, wanted = argument.type, dtype_of(dtype)
    declared = of.shape if isinstance(of, ir.ShapedType) else ()
    static = (
        None if declared is None or None in declared else [n or 0 for n in declared]
    )
    array = np.array(load_array(spec, dtype=wanted, shape=static))
    if declared == () and array.size == 1:
        array = array.reshape(())
    found, path = dtype_of(array), split_spec(spec)[0]
    if not _admits(of, array.shape):
        raise InputError(
            f"has shape {list(array.shape)}, but {argument.name} is a {of}", path
        )
    if found == wanted:
        return Input(array.astype(dtype, copy=False), spec)
    if found.kind == "complex":
        array = array.astype(complex)
    converted = round_to(array.real if wanted.kind != "complex" else array, wanted)
    rounds = found.kind == "float" and wanted.is_float
    if rounds:
        fits = np.array_equal(np.isfinite(converted), np.isfinite(array))
    else:
        fits = np.array_equal(converted.astype(complex), array.astype(complex))
    if not fits:
        raise InputError(
            f"holds {found} values that do not fit {argument.name}, a {of}", path
        )
    return Input(converted, f"{spec}, converted from {found}")


class InputMaker:
    """Settles shapes and index ranges once, for any number of draws."""

    def __init__(
        self,
        module: ir.Module,
        entry: ir.Operation,
        options: GoldenOptions,
        files: Mapping[int, Input],
        shapes: Mapping[int, Shape],
        default_sizes: Sequence[int],
    ) -> None:
        self._entry, self._options, self._files = entry, options, files
        self._sizes = Sizes(module, entry)
        shapes = {**shapes, **{at: given.array.shape for at, given in files.items()}}
        try:
            self.uses_defaults = self._sizes.choose(shapes, options.dims, default_sizes)
            for argument in entry.body.arguments:
                self._check(argument)
        except OpscopeError as error:
            raise type(error)(error.message, *entry.location) from None
        self._needs = find_needs(module, entry, self._sizes)

    def _check(self, argument: ir.Value) -> None:
        dtype_for(argument, self._entry)  # refuses what has none
        if argument.index in self._files:
            return
        if isinstance(argument.type, ir.ShapedType) and argument.type.shape is None:
            raise InputError(f"{argument.name} has no known rank; give it as a file")
        shape = self._sizes.shape(argument)
        if min(shape, default=0) < 0:
            raise InputError(f"{argument.name} cannot have the shape {list(shape)}")
        require_memory(shape, np.dtype(np.float64))  # as it is drawn

    def size_notes(self) -> list[str]:
        shapes = [
            f"{argument.name} is {format_shape(self._sizes.shape(argument))}"
            for argument in self._entry.body.arguments
            if None in (getattr(argument.type, "shape", None) or ())
            and argument.index not in self._files
        ]
        if self.uses_defaults:
            return [f"Dynamic dimensions have default sizes: {', '.join(shapes)}."]
        if self._options.dims and not shapes:
            return ["The sizes are not used: no generated input is dynamic."]
        return []

    def make_all(self) -> list[Input]:
        return [self.make(value.index) for value in self._entry.body.arguments]

    def make(self, position: int, narrowed_to: str = "") -> Input:
        if position in self._files:
            return self._files[position]
        argument, seed = self._entry.body.arguments[position], self._options.seed
        shape, dtype = self._sizes.shape(argument), dtype_for(argument, self._entry)
        chosen = "".join(self._options.distributions[position : position + 1]) or AUTO
        distribution_named(chosen)
        name, need = narrowed_to or chosen, self._needs.get(position)
        kind = dtype_of(dtype).kind
        if isinstance(need, IndexRange) and kind in ("int", "uint") and not narrowed_to:
            array = random_indices(
                shape, dtype, need, seed=seed, position=position, distribution=name
            )
            source = str(need) if name == AUTO else f"{name}, {need}"
            return Input(array, source, chosen == AUTO)
        if name == AUTO:
            name = need if isinstance(need, str) else "normal"
            if dtype.kind == "i" and not isinstance(argument.type, ir.ShapedType):
                name = "positive"  # mostly a size or a count
        array = random_array(
            shape, dtype, seed=seed, position=position, distribution=name
        )
        return Input(array, name, chosen == AUTO)
