"""One launch of a Triton kernel, as a kernel with its inputs."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from opscope.base import UnsupportedError
from opscope.case import MAX_BLOCKS, CompileOptions, Launch
from opscope.pipeline import RunFolder
from opscope.simulate import Pointer
from opscope.sources._capture import Capture, RawTensor
from opscope.sources._kernel import Kernel
from opscope.sources.python._messages import Interpreted, Launched, Scalar, Tensor
from opscope.tensors import Array, dtype_named, round_to

# The launch options that triton-ascend passes on to the compiler, and their flags.
_FLAGS = {
    "multibuffer": "enable-auto-multi-buffer",
    "enable_auto_bind_sub_block": "enable-auto-bind-sub-block",
    "enable_hivm_auto_cv_balance": "enable-hivm-auto-cv-balance",
    "sync_solver": "enable-hivm-graph-sync-solver",
    "unit_flag": "enable-hivm-unit-flag-sync",
    "inject_barrier_all": "enable-hivm-inject-barrier-all-sync",
    "inject_block_all": "enable-hivm-inject-block-all-sync",
    "limit_auto_multi_buffer_only_for_local_buffer": "",
    "limit_auto_multi_buffer_of_local_buffer": "",
    "set_workspace_multibuffer": "",
    "tile_mix_vector_loop": "",
    "tile_mix_cube_loop": "",
    "disable_auto_inject_block_sync": "",
}
_BYTE = dtype_named("uint8")


def option_flags(
    chosen: Mapping[str, object], options: CompileOptions
) -> CompileOptions:
    """With the flags of a launch's options, but for those that the user gives."""
    given = {flag.lstrip("-").partition("=")[0] for flag in options.flags}
    values = {
        flag or name.replace("_", "-"): chosen.get(name)
        for name, flag in _FLAGS.items()
    }
    values["enable-auto-blockify-loop"] = chosen.get("auto_blockify") or None
    flags = (
        f"--{flag}={value}"
        for flag, value in values.items()
        if value is not None
        and flag not in given
        and re.fullmatch(r"[\w-]+", str(value))
    )
    return replace(options, pipeline="ascend", flags=(*flags, *options.flags))


def launch_kernel(
    launch: Launched, options: CompileOptions, folder: RunFolder
) -> Kernel:
    """The interpreter is yet to be heard."""
    if launch.options.get("force_simt_only"):
        raise UnsupportedError("SIMT kernels are not simulated", *launch.definition)
    if not 0 < math.prod(launch.grid) <= MAX_BLOCKS or min(launch.grid) < 1:
        message = (
            f"grids of 1 to {MAX_BLOCKS:,} programs are simulated, not {launch.grid}"
        )
        raise UnsupportedError(message, *(launch.caller or launch.definition))
    files = [
        folder.path / str(launch.number) / f"storage_{index}"
        for index in range(len(launch.addresses))
    ]
    names: list[str] = []
    inputs: list[RawTensor | Array] = []
    pointers = {}
    for at, argument in enumerate([*launch.arguments, *_pointed_at(launch, files)]):
        names.append(argument.name)
        if isinstance(argument, Scalar):
            inputs.append(_scalar(argument))
            continue
        dtype, file = dtype_named(argument.dtype), files[argument.storage]
        dtype = _BYTE if dtype.kind == "bool" else dtype
        size = dtype.numpy.itemsize
        count = file.stat().st_size // size
        pointers[at] = pointer = Pointer(
            argument.name,
            argument.storage,
            launch.addresses[argument.storage],
            size,
            argument.offset,
            argument.shape,
            argument.strides,
        )
        is_whole = pointer.is_dense and math.prod(argument.shape) == count
        inputs.append(RawTensor(file, dtype, argument.shape if is_whole else (count,)))
    return Kernel(
        launch.ir,
        Path(launch.definition[0]),
        option_flags(launch.options, options),
        Launch(launch.grid),
        f"the adapter's IR of {launch.kernel}",
        capture=Capture("triton-interpreter", (*names,), (*inputs,), folder, pointers),
    )


def with_interpreted(kernel: Kernel, found: Interpreted) -> Kernel:
    capture, witnessed = kernel.capture, {}
    assert capture
    for at, pointer in capture.pointers.items():
        if pointer.storage in found.changed and isinstance(
            x := capture.inputs[at], RawTensor
        ):
            witnessed[at] = x._replace(
                file=x.file.with_name(f"interpreted_{pointer.storage}")
            )
    heard = replace(
        capture, witnessed=witnessed, doubt=found.doubt, overruns=found.overruns
    )
    return replace(kernel, capture=heard)


def _pointed_at(launch: Launched, files: list[Path]) -> Iterator[Tensor]:
    """The storages that are no argument, and whose addresses an argument holds."""
    given = {a.storage for a in launch.arguments if isinstance(a, Tensor)}
    for count, index in enumerate(sorted(set(range(len(files))) - given)):
        shape = (files[index].stat().st_size,)
        yield Tensor(f"pointee_{count}", _BYTE.name, index, 0, shape, (1,))


def _scalar(argument: Scalar) -> Array:
    kind = re.sub(r"^fp", "f", re.sub(r"^u(?=\d)", "uint", argument.kind))
    dtype = dtype_named("bool" if kind in ("i1", "uint1") else kind)
    if dtype.is_float:
        return round_to(np.array(float(argument.value)), dtype)
    return np.array(int(argument.value)).astype(dtype.numpy)
