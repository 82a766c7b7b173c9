"""Inputs for a kernel on raw buffers, whose types tell neither sizes nor meanings."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from opscope.base import InputError, Settings, Task
from opscope.case import GoldenOptions, Launch
from opscope.golden._named import input_specs
from opscope.golden._pointer_tables import pointer_arguments
from opscope.interpret import require_memory
from opscope.mlir.ir import Module, parse
from opscope.simulate import (
    ADDRESS_SHIFT,
    Conditions,
    Parameter,
    Signature,
    Simulation,
    conform,
    has_flags,
    simulate,
)
from opscope.socs import find_soc
from opscope.sources import Kernel
from opscope.tensors import AUTO, Array, dtype_of, load_array, random_array

# Unaligned, so that tails and masks are exercised.
DEFAULT_DIM = 37
DEFAULT_INTEGER = 100
DEFAULT_FLOAT = 0.5
# Flat buffers start at this size and grow, to see how much the kernel touches.
# They grow by repeating, so the sizes are primes: no wrong stride finds equal data.
_PROBE_PATTERN, _POINTEE_PATTERN = 65_537, 1031
_MAX_POINTERS = 1 << 12
_TABLES = {"zeros": "zeros", "ascending": "multiples of 100"}


def read_module(kernel: Kernel, settings: Settings, task: Task) -> Module:
    if not kernel.capture:
        return parse(kernel.text, path=kernel.path, settings=settings, task=task)
    # Its places are those in the Python file.
    tool = find_soc(kernel.soc).ir_reader if kernel.takes_buffers else None
    return parse(
        kernel.text, settings=settings, task=task, tool=tool, keep_locations=True
    )


def conditions_for(kernel: Kernel, module: Module) -> Conditions:
    return Conditions(
        kernel.launch,
        default_blocks=1 if kernel.origin else kernel.options.block_dim,
        pipelined={name for name, f in module.functions.items() if has_flags(f)},
        pointers=kernel.pointers,
        soc=find_soc(kernel.soc),
    )


@dataclass(frozen=True)
class Guess:
    """What the integers that the user left open may mean.

    `tables` says for integer buffers, by position, whether each holds the ends of
    sequences or zeros. The others hold small indices, divisors or trip counts.
    """

    integer: int = DEFAULT_INTEGER
    tables: dict[int, str] = field(default_factory=dict)


class SourceRun(NamedTuple):
    inputs: list[Array]
    sources: list[str]  # where each input came from
    notes: list[str]  # on what was chosen
    simulation: Simulation
    signature: Signature


class BufferInputs:
    def __init__(
        self, kernel: Kernel, module: Module, options: GoldenOptions, task: Task
    ) -> None:
        self._module, self._options, self._task = module, options, task
        self._launch = kernel.launch
        self.conditions = conditions_for(kernel, module)
        self.signature = Signature.of(module, options.entry or None)
        # Those of the signature, and after them the buffers that these point at.
        self._parameters = list(self.signature.parameters)
        self._pointers = pointer_arguments(module.entry(options.entry or None))
        self._specs = input_specs(
            options, self.names, self.signature.entry, module.path
        )
        _check_positions(self.signature, self._launch, module)
        self._files = {
            at: self._read(spec.file, self.signature.parameters[at])
            for at, spec in self._specs.items()
            if spec.file
        }
        self._open = [
            (at, parameter)
            for at, parameter in enumerate(self.signature.parameters)
            if at not in self._files
            and parameter.position not in self._launch.scalars
            and parameter.dtype.kind in "iu"
            and parameter.position not in self._pointers
            and not parameter.is_output
            and self._distribution(at) == AUTO
        ]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self._parameters)

    def other_scalars(self) -> list[Guess]:
        """For a kernel that needs whole tiles."""
        return [Guess(1024)] * any(p.shape is None for _, p in self._open)

    def other_tables(self) -> list[Guess]:
        tables = [at for at, p in self._open if p.shape and p.dtype.itemsize >= 4]
        zeros = dict.fromkeys(tables, "zeros")
        guesses = [zeros | {at: "ascending"} for at in tables[:4]]
        guesses += [zeros, dict.fromkeys(tables, "ascending")] * bool(tables)
        return [Guess(tables=guess) for guess in guesses]

    def run(self, guess: Guess) -> SourceRun:
        parameters, launch = self.signature.parameters, self._launch
        notes: list[str] = []
        sizes = _sizes(self._options.dims, notes)
        inputs, probed, found = [], [], None
        ops = {op.name for op in self._module.walk()}
        is_cast = self.signature.triton or "memref.reinterpret_cast" in ops
        for at, parameter in enumerate(parameters):
            spec = self._specs.get(at)
            if at in self._files:
                array = self._files[at]
            elif spec and spec.dtype and spec.shape is not None:
                array = self._data(at, spec.shape, guess).astype(spec.dtype.numpy)
                array = _checked(array, parameter, self._module)
            elif parameter.shape is None:
                array = _scalar(parameter, launch, guess.integer, notes, self._module)
            elif parameter.position in launch.buffers:
                array = self._data(at, [launch.buffers[parameter.position]], guess)
            elif parameter.shape == (None,) and is_cast:
                array = self._data(at, [_PROBE_PATTERN], guess)
                probed += [at] * (spec is None)
            else:
                shape = [next(sizes) if n is None else n for n in parameter.shape]
                array = self._data(at, shape, guess)
            inputs.append(array)
        if tables := [
            at
            for at, parameter in enumerate(parameters)
            if parameter.position in self._pointers and at not in self._files
        ]:
            self._point(inputs, probed, tables, guess)
            named = ", ".join(self.names[at] for at in tables)
            notes.append(f"The addresses in {named} are those of generated buffers.")
        elif probed:
            probe = self._shorten(self._shared(inputs), probed)
            # The probe will do as the run, unless the lengths show in its result.
            found = None if probe[0].hazards or "memref.dim" in ops else probe
        if probed:
            sized = ", ".join(f"{self.names[i]} has {inputs[i].size:,}" for i in probed)
            notes.append(
                f"Buffers are as long as the kernel needs: {sized} (--buffer)."
            )
        if self.signature.triton:
            notes.append(f"The grid is {'x'.join(map(str, launch.grid))} (--grid).")
        notes += (
            f"{self.names[at]} holds {_TABLES[kind]}, as small random integers do not "
            "suit the kernel (--tensor)."
            for at, kind in guess.tables.items()
        )
        sources = [self._source(at) for at in range(len(inputs))]
        found = found or self._simulate(self._shared(inputs), self.conditions)
        return SourceRun(self._shared(inputs), sources, notes, *found)

    def _simulate(
        self, inputs: list[Array], conditions: Conditions
    ) -> tuple[Simulation, Signature]:
        module, task = self._module, self._task
        return simulate(
            module, self.signature, inputs, conditions, provenance=True, task=task
        )

    def _source(self, at: int) -> str:
        spec = self._specs.get(at)
        if spec and spec.same_as is not None:
            return f"the buffer of {self.names[spec.same_as]}"
        return (spec and spec.file) or "generated"

    def _shared(self, inputs: list[Array]) -> list[Array]:
        """Arguments that share a buffer are one array."""
        for at, spec in self._specs.items():
            if (other := spec.same_as) is not None:
                pair = [self.signature.parameters[i] for i in (at, other)]
                if not all(p.is_buffer and p.dtype == pair[0].dtype for p in pair):
                    raise InputError(
                        f"{pair[0].name} and {pair[1].name} are not buffers of one "
                        "type, so they cannot be shared",
                        self._module.path,
                    )
                inputs[at] = inputs[other]
        return inputs

    def _point(
        self, inputs: list[Array], probed: list[int], tables: list[int], guess: Guess
    ) -> None:
        """A first run, with one buffer for each table, tells how many entries count."""
        count, full = len(self.signature.parameters), list(inputs)
        for most in (1, _MAX_POINTERS):
            lengths = {at: max(min(inputs[at].size, most), 1) for at in tables}
            inputs[:], self._parameters[count:] = full, []
            for at, length in lengths.items():
                table, first = self._parameters[at], len(inputs)
                indices = np.resize(np.arange(first, first + length), full[at].shape)
                inputs[at] = np.array(indices << ADDRESS_SHIFT, table.dtype)
                dtype = self._pointers[table.position]
                for entry in range(length):
                    name, position = f"{table.name}[{entry}]", 1000 + len(inputs)
                    self._parameters.append(
                        Parameter(position, name, dtype, (None,), True, False)
                    )
                    inputs.append(self._data(len(inputs), [_POINTEE_PATTERN], guess))
            self._shorten(inputs, [*probed, *range(count, len(inputs))])

    def _shorten(
        self, inputs: list[Array], probed: list[int]
    ) -> tuple[Simulation, Signature]:
        self.conditions = replace(self.conditions, guessed=frozenset(probed))
        probe = self._simulate(inputs, replace(self.conditions, probing=True))
        for at, count in probe[0].lengths.items():
            inputs[at] = np.resize(inputs[at], count)
        return probe

    def _distribution(self, at: int) -> str:
        return "".join(self._options.distributions[at : at + 1]) or AUTO

    def _data(self, at: int, shape: Sequence[int], guess: Guess) -> Array:
        parameter, name = self._parameters[at], self._distribution(at)
        require_memory(shape, np.dtype(np.float64))
        if guess.tables.get(at) == "ascending":
            ends = guess.integer * np.arange(1, 1 + np.prod(shape, dtype=int))
            return ends.astype(parameter.dtype).reshape(shape)
        if name == AUTO and (parameter.is_output or at in guess.tables):
            name = "zeros"  # which is what atomics need
        elif name == AUTO and parameter.dtype.kind in "iu":
            name = "positive"
        seed, position = self._options.seed, parameter.position
        return random_array(
            shape, parameter.dtype, seed=seed, position=position, distribution=name
        )

    def _read(self, file: str, parameter: Parameter) -> Array:
        array = load_array(file, dtype=dtype_of(parameter.dtype))
        return _checked(array, parameter, self._module)


def _check_positions(signature: Signature, launch: Launch, module: Module) -> None:
    kinds = {"scalar": (launch.scalars, None), "flat buffer": (launch.buffers, (None,))}
    for what, (chosen, shape) in kinds.items():
        fitting = [p for p in signature.parameters if p.shape == shape]
        for position in chosen.keys() - {p.position for p in fitting}:
            known = ", ".join(f"{p.position} ({p.name})" for p in fitting) or "none"
            raise InputError(
                f"argument {position} of @{signature.entry} is not a {what}; those "
                f"are: {known}",
                module.path,
            )


def _sizes(dims: Sequence[int], notes: list[str]) -> Iterator[int]:
    if not dims:
        notes.append(f"Dynamic dimensions are {DEFAULT_DIM} (--dim).")
    yield from dims
    yield from itertools.repeat(dims[-1] if dims else DEFAULT_DIM)


def _checked(array: Array, parameter: Parameter, module: Module) -> Array:
    shape = parameter.shape or ()
    fitted = conform(array, shape, array.dtype) if len(shape) < 2 else array
    integers = array.dtype.kind in "iub" and parameter.dtype.kind in "iub"
    same_type = array.dtype == parameter.dtype or (
        integers and array.itemsize == parameter.dtype.itemsize
    )
    sizes = zip(shape, fitted.shape, strict=False)
    if (
        not same_type
        or len(shape) != fitted.ndim
        or any(n not in (None, m) for n, m in sizes)
    ):
        wanted = ", ".join("?" if n is None else str(n) for n in shape)
        raise InputError(
            f"{parameter.name} is [{wanted}] {parameter.dtype.name}, but its input is "
            f"{list(array.shape)} {array.dtype.name}",
            module.path,
        )
    return np.array(fitted).view(parameter.dtype)


def _scalar(
    parameter: Parameter, launch: Launch, integer: int, notes: list[str], module: Module
) -> Array:
    is_float = dtype_of(parameter.dtype).is_float
    value = launch.scalars.get(parameter.position)
    if value is None:
        if is_float or parameter.dtype.kind == "b":
            value = DEFAULT_FLOAT if is_float else 1
        else:
            value = integer + -integer % parameter.divisor
            value = min(value, np.iinfo(parameter.dtype).max)
        notes.append(
            f"{parameter.name} is {value} (--scalar {parameter.position}=VALUE)."
        )
    with np.errstate(all="ignore"):
        fits = is_float or abs(value) < 2**63
        stored = np.array(value if fits else 0).astype(parameter.dtype)
    if not is_float and stored.item() != value:
        raise InputError(
            f"{parameter.name} is {parameter.dtype.name}, which cannot hold {value}",
            module.path,
        )
    return stored
