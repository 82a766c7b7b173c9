"""Inputs and a golden for kernels on raw buffers: the first stage, simulated."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opscope.base import InputError, Task
from opscope.case import Launch
from opscope.interpret import Buffer, Program, require_memory
from opscope.mlir.ir import Module
from opscope.simulate import (
    Conditions,
    Execution,
    Hazard,
    Parameter,
    Signature,
    conform,
    simulate,
)
from opscope.tensors import Array, dtype_of

# Unaligned, so that tails and masks are exercised.
DEFAULT_DIM = 37
DEFAULT_INTEGER = 100
# Tried next if the source has no defined result, as when it needs whole tiles.
_ROUND_INTEGER = 1024
DEFAULT_FLOAT = 0.5
# Flat buffers are first tried at this size, to see how much the kernel touches.
_PROBE_ELEMENTS = 1 << 23
_PROBE_PATTERN = 1 << 16
# Integers often serve as indices, divisors or trip counts.
_INTEGERS = (1, 8)
_BUFFER_KERNEL = re.compile(
    r"func\.func\s+(?!private)[^({]*\((?:[^()]|\([^()]*\))*?(?:memref<|hacc\.arg_type)"
    r"|function_type = \([^)]*memref<"
)


def takes_buffers(text: str) -> bool:
    """Whether a kernel writes to its arguments, as Triton's and HIVM's kernels do."""
    code = re.sub(r"//.*", "", text)
    aliases = set(re.findall(r"(![\w.$]+)\s*=\s*memref<", code))
    if aliases:
        code = re.sub(r"![\w.$]+", lambda m: "memref<" * (m[0] in aliases), code)
    return bool(_BUFFER_KERNEL.search(code))


@dataclass(frozen=True, eq=False)
class Reference:
    """`inputs` has one array per argument of the user's, the output buffers too."""

    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    notes: tuple[str, ...] = ()
    input_names: tuple[str, ...] = ()
    entry: str = ""


def make_reference(
    module: Module,
    entry: str | None,
    given: Sequence[Array | None],
    seed: int,
    dims: Sequence[int],
    launch: Launch,
    *,
    task: Task,
) -> Reference:
    signature = Signature.of(module, entry or None)
    _check_positions(signature, launch, len(given), module)
    attempt = functools.partial(_attempt, module, signature, given, seed, dims, launch)
    reference, hazards = attempt(DEFAULT_INTEGER, task)
    guessed = any(
        parameter.shape is None and parameter.position not in launch.scalars
        for parameter in signature.parameters[len(given) :]
    )
    if guessed and any(hazard.kind == "uninitialized" for hazard in hazards):
        rounded, remaining = attempt(_ROUND_INTEGER, task)
        if not remaining:
            note = f"With smaller, unaligned scalars, {hazards[0].summary}."
            return replace(rounded, notes=(*rounded.notes, note))
    return reference


def _attempt(
    module: Module,
    signature: Signature,
    given: Sequence[Array | None],
    seed: int,
    dims: Sequence[int],
    launch: Launch,
    integer: int,
    task: Task,
) -> tuple[Reference, tuple[Hazard, ...]]:
    program, parameters = Program(module), signature.parameters
    notes: list[str] = []
    sizes = _sizes(dims, notes)
    inputs, probed = [], []
    is_cast = any(op.name == "memref.reinterpret_cast" for op in module.walk())
    for index, parameter in enumerate(parameters):
        supplied = given[index] if index < len(given) else None
        if supplied is not None:
            inputs.append(_checked(supplied, parameter, module))
        elif parameter.shape is None:
            inputs.append(_scalar(parameter, launch, integer, notes, module))
        elif parameter.position in launch.buffers:
            inputs.append(_data(parameter, [launch.buffers[parameter.position]], seed))
        elif parameter.shape == (None,) and (signature.triton or is_cast):
            pattern = _data(parameter, [_PROBE_PATTERN], seed)
            inputs.append(np.tile(pattern, _PROBE_ELEMENTS // _PROBE_PATTERN))
            probed.append(index)
        else:
            shape = [next(sizes) if n is None else n for n in parameter.shape]
            inputs.append(_data(parameter, shape, seed))
    conditions = Conditions(launch)
    if probed:
        probe = Execution(program, signature, inputs, conditions, task)
        for index in probed:
            buffer = probe.call.given[index]
            assert isinstance(buffer, Buffer)
            count = -(-probe.chip.shadow(buffer).reach // buffer.dtype.itemsize)
            inputs[index] = _data(parameters[index], [count], seed)
        sized = ", ".join(
            f"{parameters[i].name} has {inputs[i].size:,}" for i in probed
        )
        notes.append(f"Buffers are as long as the kernel needs: {sized} (--buffer).")
    if signature.triton:
        notes.append(f"The grid is {'x'.join(map(str, launch.grid))} (--grid).")
    run, _ = simulate(module, signature, inputs, conditions, task=task)
    if not run.outputs:
        notes.append("The kernel writes no output, so only hazards are looked for.")
    names = tuple(parameter.name for parameter in parameters)
    found = Reference(tuple(inputs), run.outputs, tuple(notes), names, signature.entry)
    return found, run.hazards


def _check_positions(
    signature: Signature, launch: Launch, given: int, module: Module
) -> None:
    parameters, name = signature.parameters, f"@{signature.entry}"
    if given > len(parameters):
        raise InputError(
            f"{name} takes {len(parameters)} inputs, not {given}", module.path
        )
    for what, chosen, fitting in (
        ("scalar", launch.scalars, [p for p in parameters if p.shape is None]),
        (
            "flat buffer",
            launch.buffers,
            [p for p in parameters if p.shape == (None,)],
        ),
    ):
        for position in chosen.keys() - {p.position for p in fitting}:
            known = ", ".join(f"{p.position} ({p.name})" for p in fitting) or "none"
            raise InputError(
                f"argument {position} of {name} is not a {what}; those are: {known}",
                module.path,
            )


def _sizes(dims: Sequence[int], notes: list[str]) -> Iterator[int]:
    yield from dims
    if not dims:
        notes.append(f"Dynamic dimensions are {DEFAULT_DIM} (--dim).")
    while True:
        yield dims[-1] if dims else DEFAULT_DIM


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


def _data(parameter: Parameter, shape: Sequence[int], seed: int) -> Array:
    """A pure output starts as zeros, which is what atomics need."""
    dtype = parameter.dtype
    require_memory(shape, np.dtype(np.float64))
    if parameter.is_output:
        return np.zeros(shape, dtype)
    random = np.random.default_rng([seed, parameter.position])
    if dtype_of(dtype).is_float:
        return np.asarray(random.standard_normal(shape)).astype(dtype)
    limits = (0, 2) if dtype.kind == "b" else _INTEGERS
    return np.asarray(random.integers(*limits, shape)).astype(dtype)
