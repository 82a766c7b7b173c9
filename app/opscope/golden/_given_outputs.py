"""The user's own reference: files, NumPy expressions or a golden script.

Expressions and scripts run in another process, and only ``.npy`` files come back.
"""

import json
import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from opscope.base import (
    InputError,
    Settings,
    Task,
    ToolError,
    ask_program,
    resource_path,
    run_process,
    scratch_folder,
)
from opscope.case import GoldenOptions
from opscope.golden._named import position_of
from opscope.golden._records import Golden
from opscope.tensors import (
    Array,
    DType,
    dtype_of,
    load_array,
    names_a_tensor,
    round_to,
    save_npy,
    split_spec,
    to_float64,
)


class Declared(NamedTuple):
    """An output as far as it is known. A `flat` buffer takes any shape of its size."""

    text: str
    dtype: DType | None
    shape: tuple[int | None, ...] | None
    flat: bool = False

    @property
    def static(self) -> tuple[int, ...] | None:
        sizes = tuple(size for size in self.shape or () if size is not None)
        return sizes if sizes == self.shape else None


def with_given_outputs(
    golden: Golden,
    declared: Sequence[Declared],
    options: GoldenOptions,
    path: Path | None,
    settings: Settings,
    task: Task,
) -> Golden:
    outputs, labels = dict(enumerate(golden.outputs)), {}
    if script := options.golden_script:
        outputs |= enumerate(_run_script(script, golden, declared, settings, task))
        labels = dict.fromkeys(outputs, script.name)
    for name, what in options.expect.items():
        at = position_of(name, golden.output_names, "output", path)
        of = declared[at]
        if names_a_tensor(what):
            array = load_array(what, dtype=of.dtype, shape=of.static)
            outputs[at] = _fitted(np.array(array), of, "it", split_spec(what)[0])
            labels[at] = Path(what).name
        else:
            array = _evaluate(what, golden, settings, task)
            if not array.ndim and of.static:
                array = np.full(of.static, array)
            outputs[at], labels[at] = _fitted(array, of, what, path), what
    if not labels:
        return golden
    if missing := set(range(len(declared))) - outputs.keys():
        raise InputError(
            f"cannot be run, so output {min(missing)} needs --expect too", path
        )
    shown = labels if golden.is_blank else outputs
    names = dict.fromkeys(labels.get(at, golden.label) for at in sorted(shown))
    return replace(
        golden,
        outputs=tuple(outputs[at] for at in sorted(outputs)),
        label=" and ".join(names),
        given=frozenset(labels),
    )


def _evaluate(text: str, golden: Golden, settings: Settings, task: Task) -> Array:
    with scratch_folder() as scratch:
        names = [name.lstrip("%") for name in golden.input_names]
        wide = [
            to_float64(x) if dtype_of(x).kind == "float" else x for x in golden.inputs
        ]
        files, out = saved(wide, scratch), Path(scratch, "output.npy")
        request = {
            "expression": text,
            "inputs": dict(zip(names, files, strict=True)),
            "attributes": dict(golden.attributes),
            "out": str(out),
        }
        outcome = ask_program(
            [sys.executable, "-P", resource_path("scripts", "expect.py")],
            json.dumps(request).encode(),
            task=task,
            timeout=settings.time_limit,
        )
        if said := json.loads(outcome.stdout) if outcome.ok else outcome.describe():
            known = ", ".join(filter(str.isidentifier, names))
            raise InputError(f"{text}: {said} (the inputs are {known})")
        return np.array(load_array(out))


def saved(inputs: Sequence[Array], folder: Path) -> list[str]:
    files = [Path(folder, f"input_{at}.npy") for at in range(len(inputs))]
    for file, array in zip(files, inputs, strict=True):
        save_npy(file, array)
    return list(map(str, files))


def _run_script(
    script: Path,
    golden: Golden,
    declared: Sequence[Declared],
    settings: Settings,
    task: Task,
) -> list[Array]:
    """With the command line of an exported script."""
    if not script.is_file():
        raise InputError("the golden script does not exist", script)
    with scratch_folder() as scratch:
        files = saved(golden.inputs, scratch)
        outcome = run_process(
            [sys.executable, script.absolute(), *files, "--out", scratch],
            task=task,
            timeout=settings.time_limit,
            live_log=True,
        )
        if not outcome.ok:
            raise ToolError(outcome.describe_failure(), script)
        return [
            _read_output(Path(scratch, f"output_{at}.npy"), of, script)
            for at, of in enumerate(declared)
        ]


def _read_output(file: Path, of: Declared, script: Path) -> Array:
    if not file.exists():
        raise InputError(
            f"wrote no {file.name}; it is run as `python {script.name} INPUT.npy... "
            "--out DIR`, and must save output_N.npy in DIR",
            script,
        )
    try:
        array = np.array(load_array(file, dtype=of.dtype))
    except InputError as error:
        raise InputError(f"its {file.name}: {error.message}", script) from None
    return _fitted(array, of, f"its {file.name}", script)


def _is_same_order(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether one is the other flattened, or they differ only in axes of length 1."""
    long = [[size for size in shape if size != 1] for shape in (one, other)]
    is_flat = min(map(len, long)) < 2 and math.prod(one) == math.prod(other)
    return is_flat or long[0] == long[1]


def _fitted(array: Array, of: Declared, what: str, path: Path | None) -> Array:
    """Floats are rounded to the declared type, as references often use a wider one."""
    if of.flat and of.static and _is_same_order(array.shape, of.static):
        array = array.reshape(of.static)
    sizes = zip(of.shape or (), array.shape, strict=False)
    if of.shape is not None and (
        len(of.shape) != array.ndim or any(n not in (None, m) for n, m in sizes)
    ):
        message = f"{what} has shape {list(array.shape)}, but the result is a {of.text}"
        raise InputError(message, path)
    if of.dtype is None:
        return array
    rounded = round_to(array, of.dtype)
    if not of.dtype.is_float and not np.array_equal(rounded, array):
        raise InputError(f"{what} has values that a {of.text} cannot hold", path)
    return rounded
