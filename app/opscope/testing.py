"""Opscope in a test suite. These three functions are its only public Python names.

Keyword arguments are the keys of a workspace's case, such as ``seed`` or ``rtol``.
"""

import itertools
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from opscope import accuracy
from opscope import check as checking
from opscope.base import InputError, Task, load_settings, scratch_folder
from opscope.case import CHOICES, Case, choice_from
from opscope.tensors import Array, dtype_named, save_npy

__all__ = ["assert_close", "check", "compare"]

_Spec = str | os.PathLike[str]


def check(source: _Spec, **choices: Any) -> checking.Result:
    """As ``opscope check``. Arrays may stand wherever a tensor's file does."""
    with scratch_folder() as folder:
        case = _case(source, choices, folder)
        return checking.check(case, settings=load_settings(), task=Task())


def compare(golden: Any, actual: Any, **choices: Any) -> accuracy.Comparison:
    """As ``opscope compare``, for two arrays, PyTorch tensors or files."""
    with scratch_folder() as folder:
        case = _case("", choices, folder)
        if isinstance(golden, str | os.PathLike) or isinstance(
            actual, str | os.PathLike
        ):
            files = map(_saver(folder), (golden, actual))
            return accuracy.compare_files(
                next(files), next(files), case.criteria, case.read_options, task=Task()
            )
    return accuracy.compare(_array(golden), _array(actual), case.criteria, task=Task())


def assert_close(actual: Any, expected: Any, **choices: Any) -> None:
    """In the argument order of ``torch.testing``. The message gives the cause."""
    __tracebackhide__ = True
    try:
        found = compare(expected, actual, **choices)
    except accuracy.ShapeMismatchError as error:
        raise AssertionError(str(error)) from None
    if not found.passed:
        raise AssertionError(found.report())


def _case(source: _Spec, choices: Mapping[str, Any], folder: Path) -> Case:
    for name in choices.keys() - CHOICES.keys():
        raise InputError(f"unknown choice {name}; known: {', '.join(CHOICES)}")
    save, chosen = _saver(folder), {}
    for name, value in choices.items():
        if isinstance(value, Mapping):
            value = {str(key): item for key, item in value.items()}
        if CHOICES[name].is_path and isinstance(value, Mapping):
            value = {key: save(item) for key, item in value.items()}
        elif CHOICES[name].is_path:
            is_list = isinstance(value, list | tuple)
            value = [save(item) for item in value] if is_list else save(value)
        chosen[name] = choice_from(name, value)
    return Case(Path(source)).changed(**chosen)


def _saver(folder: Path) -> Callable[[Any], str]:
    numbers = itertools.count()

    def save(tensor: Any) -> str:
        if isinstance(tensor, str | os.PathLike):
            return str(tensor)
        save_npy(file := folder / f"given_{next(numbers)}.npy", _array(tensor))
        return str(file)

    return save


def _array(tensor: Any) -> Array:
    torch = sys.modules.get("torch")
    if not (torch and isinstance(tensor, torch.Tensor)):
        return np.asarray(tensor)
    # Through its bytes, since NumPy knows neither bfloat16 nor float8.
    flat = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous().reshape(-1)
    dtype = dtype_named(str(tensor.dtype).removeprefix("torch."))
    return np.asarray(
        flat.view(torch.uint8).numpy().view(dtype.numpy).reshape(tensor.shape)
    )
