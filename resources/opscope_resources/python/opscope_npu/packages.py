"""``torch_npu`` and ``torch.npu``, as far as they compute nothing."""

from __future__ import annotations

import importlib.abc
import importlib.machinery
import math
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from .device import MODE
from .failures import NeedsNpu


class Inert:
    """A stream, an event or a profiler: it takes any call, and does nothing."""

    npu_stream = 0

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __call__(self, *_: Any, **__: Any) -> Inert:
        return self

    def __getattr__(self, name: str) -> Inert:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __enter__(self) -> Inert:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def elapsed_time(self, _: object) -> float:
        return math.nan


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        if name.startswith("__"):
            raise AttributeError(name)
        if self.__name__.startswith("torch_npu.profiler"):
            return Inert()
        raise NeedsNpu(f"{self.__name__}.{name} needs an NPU, and has no stand-in")


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Any part of ``torch_npu`` can be imported, and says so when it is used."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> Any:
        parts = name.split(".")
        if parts[0] != "torch_npu" or parts[-1].startswith("npu_"):
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: Any) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "torch_npu.contrib.transfer_to_npu":
            MODE.names.add("cuda")
            torch.Tensor.cuda = torch.Tensor.npu
            torch.nn.Module.cuda = torch.nn.Module.npu
            for name in ("synchronize", "empty_cache", "set_device", "current_device"):
                setattr(torch.cuda, name, getattr(torch.npu, name))


_INERT = """
Event Stream config current_stream default_stream device empty_cache init
reset_max_memory_allocated reset_peak_memory_stats set_compile_mode set_device
set_option set_stream stream synchronize
"""
_ZERO = """
current_device max_memory_allocated max_memory_reserved memory_allocated memory_reserved
"""


def install(soc: dict[str, Any]) -> None:
    sys.meta_path.insert(0, _Finder())
    package, npu, utils, _ = (
        importlib.import_module(f"torch_npu{part}")
        for part in ("", ".npu", ".npu.utils", ".profiler")
    )
    properties = SimpleNamespace(
        name=soc["name"],
        cube_core_num=soc["cube_cores"],
        vector_core_num=soc["vector_cores"],
        multi_processor_count=soc["vector_cores"],
    )
    for module in (npu, utils):
        vars(module).update(
            dict.fromkeys(_INERT.split(), Inert()),
            **dict.fromkeys(_ZERO.split(), lambda *_, **__: 0),
            is_available=lambda: True,
            is_initialized=lambda: True,
            is_bf16_supported=lambda: True,
            device_count=lambda: 1,
            get_device_name=lambda *_: soc["name"],
            get_device_properties=lambda *_: properties,
            manual_seed=torch.manual_seed,
            manual_seed_all=torch.manual_seed,
        )
    vars(package)["__version__"] = torch.__version__.partition("+")[0]
    torch.npu = sys.modules["torch.npu"] = npu
