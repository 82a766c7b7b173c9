"""Lets triton-ascend's own front end run with no NPU and no CANN."""

from __future__ import annotations

import importlib.util
import math
import sys
from types import ModuleType
from typing import Any

import torch
import triton
import triton.language as tl
from triton.backends.ascend import compiler
from triton.backends.compiler import GPUTarget
from triton.compiler.compiler import ASTSource
from triton.runtime.jit import JITFunction, get_jit_fn_file_line

from .device import NpuDevice
from .launches import KERNELS, Launcher, Launches


class Driver:
    """Also its own `utils`."""

    def __init__(self, soc: dict[str, Any], launches: Launches) -> None:
        self._soc, self._launches = soc, launches
        self.utils = self

    def launcher_cls(self, source: Any, metadata: Any) -> Launcher:
        return Launcher(self._launches, source, metadata)

    def get_current_target(self) -> Any:
        return GPUTarget("npu", self._soc["name"], 0)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: int) -> None:
        pass

    def get_current_stream(self, device: int = 0) -> int:
        return 0

    def get_active_torch_device(self) -> NpuDevice:
        return NpuDevice("npu:0")

    def get_device_interface(self) -> Any:
        return torch.npu

    def get_benchmarker(self) -> Any:
        return triton.testing.do_bench

    def load_binary(self, name: str, binary: bytes, *_: Any) -> tuple[Any, ...]:
        return name, binary.decode(), 0, 0

    def get_device_properties(self, device: Any = 0) -> dict[str, int]:
        cube, vector = self.get_aicore_num(), self.get_aivector_core_num()
        return {"max_shared_mem": 1, "num_aicore": cube, "num_vectorcore": vector}

    def get_arch(self) -> Any:
        return self._soc["name"]

    def get_aicore_num(self) -> Any:
        return self._soc["cube_cores"]

    def get_aivector_core_num(self) -> Any:
        return self._soc["vector_cores"]


def install(soc: dict[str, Any], launches: Launches) -> None:
    triton.runtime.driver.set_active(Driver(soc, launches))
    _stop_before_the_binary(soc["register_based"])
    _follow_sources()
    _try_each_config(launches)
    _skip_timing(launches)
    _add_newer_names()


def _stop_before_the_binary(register_based: bool) -> None:
    """The adapter's IR takes the binary's place, and so reaches the launcher."""
    backend = triton.backends.backends[
        "ascend"
    ].compiler  # loaded apart from its module
    add_stages, parse_options = backend.add_stages, backend.parse_options

    def binary(ir: Any, metadata: dict[str, Any]) -> bytes:
        if isinstance(ir, str):
            compiler._parse_linalg_metadata(ir, metadata)
        else:  # a SIMT kernel, which skips the adapter
            compiler._parse_ttir_metadata(str(ir), metadata)
        return str(ir).encode()

    def add_own_stages(self: Any, stages: dict[str, Any], *rest: Any) -> None:
        add_stages(self, stages, *rest)
        stages["npubin"] = binary

    backend.add_stages = add_own_stages
    if register_based:  # the defaults of a release that is built for such a chip
        defaults = {
            "compile_on_910_95": True,
            "enable_select_analysis": True,
            "multibuffer": False,
            "enable_auto_bind_sub_block": False,
        }
        backend.parse_options = lambda self, own: parse_options(self, defaults | own)


def _follow_sources() -> None:
    """Triton's cache knows a kernel by its text, but its IR names its file too."""
    make, digest = JITFunction.__init__, ASTSource.hash

    def make_and_note(self: Any, *args: Any, **kwargs: Any) -> None:
        make(self, *args, **kwargs)
        KERNELS[self.src] = get_jit_fn_file_line(self)

    JITFunction.__init__ = make_and_note
    ASTSource.hash = lambda self: digest(self) + self.fn.fn.__code__.co_filename


def _try_each_config(launches: Launches) -> None:
    """Each runs once, on the same inputs. The first that compiles is then launched."""
    tuner = triton.runtime.Autotuner
    bench = tuner._bench

    def try_config(self: Any, *args: Any, config: Any, **meta: Any) -> Any:
        def once(launch: Any, **_: Any) -> list[float]:
            with launches.trial(config, [*self.reset_to_zero, *self.restore_value]):
                launch()
            return [0.0] * 3

        self.do_bench = once
        return bench(self, *args, config=config, **meta)

    tuner._bench, tuner._profile = try_config, lambda *_, **__: None


def _skip_timing(launches: Launches) -> None:
    def do_bench(launch: Any, *_: Any, quantiles: Any = None, **__: Any) -> Any:
        launches.note("Nothing is timed here: do_bench runs once, and gives NaN.")
        launch()
        return [math.nan] * len(quantiles) if len(quantiles or ()) > 1 else math.nan

    def run_benchmark(*_: Any, **__: Any) -> None:
        launches.note("Nothing is timed here, so the perf_report was not run.")

    triton.testing.do_bench = triton.testing.do_bench_npu = do_bench
    triton.testing.Mark.run = run_benchmark


def _add_newer_names() -> None:
    """Later releases moved the Ascend extensions to ``extra.cann``."""
    if importlib.util.find_spec("triton.language.extra.cann"):
        return
    from triton.language.extra.ascend import libdevice

    cann = ModuleType("triton.language.extra.cann")
    extension = ModuleType(f"{cann.__name__}.extension")
    vars(extension).update({n: v for n, v in vars(tl).items() if n[0] != "_"})
    vars(cann).update(libdevice=libdevice, extension=extension, __path__=[])
    tl.extra.cann = sys.modules[cann.__name__] = cann
    for name in ("libdevice", "extension"):
        sys.modules[f"{cann.__name__}.{name}"] = getattr(cann, name)
