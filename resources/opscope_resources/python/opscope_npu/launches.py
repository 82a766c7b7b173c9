"""Hands each launch to Opscope, and writes what it computed into the tensors."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import triton
from triton.compiler.compiler import ASTSource
from triton.compiler.errors import MLIRCompilationError
from triton.runtime.jit import get_jit_fn_file_line

from .asserts import users_frame
from .device import COMPUTED, MODE, ON_NPU, bytes_of, is_on_host
from .failures import Reported, brief
from .files import dtype_name
from .interpreter import interpret
from .link import Link

KERNELS: dict[str, tuple[str, int]] = {}  # by their text: the file, and the line of def
_DEFAULT_CONFIG = triton.Config({}).all_kwargs()


class NotCompiled(Reported, MLIRCompilationError):  # type: ignore[misc]
    """Of the type that the autotuner and users' tests expect."""

    def __init__(self, message: str) -> None:
        self.stage_name, self.message = "ConvertLinalgRToBinary", message


class Launches:
    """`faults` are what Opscope found in those of the present `test`."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.test = ""
        self.faults: list[str] = []
        self.count = 0
        self.config: dict[str, Any] | None = None
        self.numbers = itertools.count()

    def note(self, text: str) -> None:
        self.link.send("note", text=text)

    @contextlib.contextmanager
    def trial(self, config: Any, restored: list[str]) -> Iterator[None]:
        chosen = config.all_kwargs().items()
        name = ", ".join(f"{k}={v}" for k, v in chosen if _DEFAULT_CONFIG.get(k) != v)
        self.config = {"name": name, "restored": restored}
        try:
            yield
        except Reported:
            raise
        except Exception as error:
            said = getattr(error, "error_message", None) or error
            self.link.send("refused", config=name, message=brief(said))
            raise
        finally:
            self.config = None


class Launcher:
    def __init__(self, launches: Launches, source: Any, metadata: Any) -> None:
        self._launches, self._source = launches, source
        self._options = metadata._asdict()

    def __call__(self, *given: Any) -> None:
        __tracebackhide__ = True
        grid, ir, values = [int(size) for size in given[:3]], given[4], given[9:]
        if 0 not in grid:
            named = dict(zip(self._source.signature, values))
            with torch._C.DisableTorchFunction():
                self._launch(grid, ir, named)

    def _launch(self, grid: list[int], ir: str, values: dict[str, Any]) -> None:
        __tracebackhide__ = True
        launches, source, link = self._launches, self._source, self._launches.link
        storages: list[Any] = []
        arguments = [
            _argument(name, source.signature[name], value, storages)
            for name, value in values.items()
            if name not in source.constants
        ]
        needs_addresses = "pointer_cast" in ir or "extract_aligned_pointer" in ir
        if needs_addresses:
            storages += _pointed_at(values.values(), storages)
        folder = link.folder / str(number := next(launches.numbers))
        folder.mkdir()
        for index, storage in enumerate(storages):
            (folder / f"storage_{index}").write_bytes(bytes_of(storage))
        caller = users_frame()
        options = {k: v for k, v in self._options.items() if isinstance(v, (int, str))}
        spread = os.environ.get("TRITON_ALL_BLOCKS_PARALLEL", "").lower()
        constants = source.constants.items()
        link.send(
            "launch",
            number=number,
            kernel=source.name,
            ir=ir,
            options={**options, "auto_blockify": spread in ("1", "true")},
            grid=grid,
            definition=get_jit_fn_file_line(source.fn),
            caller=caller and (caller.f_code.co_filename, caller.f_lineno),
            test=launches.test,
            config=launches.config,
            arguments=arguments,
            addresses=[storage.data_ptr() for storage in storages],
            constants={
                n: v for n, v in constants if type(v) is int and n not in values
            },
        )
        while (order := link.receive())["do"] != "finish":
            if order["do"] == "interpret":
                found = interpret(
                    source, grid, values, storages, folder, needs_addresses
                )
                link.send("interpreted", **found)
            else:
                link.send("adapted", ir=self._with_constants(order["constants"]))
        launches.count += 1
        launches.faults += filter(None, [order["fault"]])
        if order["error"]:
            raise (Reported if order["compiles"] else NotCompiled)(order["error"])
        for index, file in order["written"]:
            result = np.fromfile(link.folder / file, np.uint8)
            bytes_of(storages[index])[: result.size] = result
            storages[index].npu_marks = ON_NPU | COMPUTED

    def _with_constants(self, changed: dict[str, int]) -> Any:
        old = self._source
        new = ASTSource(old.fn, old.signature, {**old.constants, **changed}, old.attrs)
        try:
            return triton.compile(new, options=self._options).kernel.decode()
        except Exception:
            return ""


def _argument(name: str, kind: str, value: Any, storages: list[Any]) -> dict[str, Any]:
    __tracebackhide__ = True
    tensor = value.base if isinstance(value, triton.TensorWrapper) else value
    if not isinstance(tensor, torch.Tensor):
        # As text, since JSON has no infinity.
        number = float(value) if kind[0] in "fb" else int(value)
        return {"type": "scalar", "name": name, "kind": kind, "value": repr(number)}
    if is_on_host(tensor) and tensor.numel():
        raise ValueError(
            f"{name} is a CPU tensor, out of a kernel's reach; is .npu() missing?"
        )
    storage = tensor.untyped_storage()
    if not any(storage is known for known in storages):
        storages.append(storage)
    return {
        "type": "tensor",
        "name": name,
        "dtype": dtype_name(tensor),
        "storage": next(at for at, known in enumerate(storages) if known is storage),
        "offset": tensor.storage_offset(),
        "shape": list(tensor.shape),
        "strides": list(tensor.stride()),
    }


def _pointed_at(values: Any, known: list[Any]) -> list[Any]:
    """The other storages into which an argument holds an address."""
    numbers = [np.array([v], np.uint64) for v in values if type(v) is int and v > 0]
    for value in values:
        if isinstance(value, torch.Tensor) and value.element_size() == 8:
            numbers.append(bytes_of(value.untyped_storage()).view(np.uint64))
    held = np.concatenate([np.zeros(0, np.uint64), *numbers])
    return [
        storage
        for storage in sorted(MODE.exposed, key=lambda storage: storage.data_ptr())
        if not any(storage is other for other in known)
        and (held - np.uint64(storage.data_ptr()) < storage.nbytes()).any()
    ]
