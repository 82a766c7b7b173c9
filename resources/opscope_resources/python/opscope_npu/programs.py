"""Runs what Opscope asks for: a script, tests, a function, an export or the adapter."""

from __future__ import annotations

import faulthandler
import importlib.machinery
import importlib.util
import linecache
import os
import random
import select
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from . import standin
from .asserts import is_users
from .failures import describe
from .link import Link


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    link = Link(socket.socket(fileno=descriptor))
    threading.Thread(target=_end_with, args=(descriptor,), daemon=True).start()
    # Where Opscope reads the user's line after a crash or a hang.
    stack = (link.folder / "stack").open("w")
    faulthandler.enable(stack, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
    sys.path[0] = str(Path(link.request["file"]).parent)
    _overlay(link.request["unsaved"])
    runner = _Runner(link)
    while True:
        runner.run()
        link.request.update(link.receive())


def _end_with(descriptor: int) -> None:
    """A script that spins must not outlive an Opscope that was killed."""
    watch = select.poll()
    watch.register(descriptor, select.POLLHUP)
    watch.poll()
    os.killpg(0, signal.SIGKILL)


def _overlay(unsaved: dict[str, str]) -> None:
    """Imports, tracebacks and Triton all see these texts in place of their files."""
    loader = importlib.machinery.SourceFileLoader
    from_disk = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        text = unsaved.get(self.path)
        if text is None:
            return from_disk(self, name)
        return compile(text, self.path, "exec", dont_inherit=True)

    if unsaved:
        loader.get_code = get_code  # type: ignore[method-assign, assignment]
    for file, text in unsaved.items():
        lines = f"{text}\n".splitlines(keepends=True)
        linecache.cache[file] = len(text), None, lines, file


class _Runner:
    def __init__(self, link: Link) -> None:
        self._link, self._request = link, link.request
        self._launches: Any = None
        self._installed = False
        self._module: ModuleType | None = None
        self._tests: dict[str, int] = {}

    def run(self) -> None:
        link, status = self._link, 0
        try:
            if not self._installed:
                self._launches, self._installed = standin.install(link), True
            import numpy as np
            import torch

            from .device import MODE

            MODE.asserted = False
            link.send("started")
            for seed in (torch.manual_seed, np.random.seed, random.seed):
                seed(self._request["seed"] % 2**32)
            status = getattr(self, self._request["run"])() or 0
        except SystemExit as end:
            status = end.code if isinstance(end.code, int) else int(bool(end.code))
            if status:
                link.send("failure", **describe(end, link.folder))
        except BaseException as error:
            own = error.__traceback__
            while own and not is_users(own.tb_frame.f_code.co_filename):
                own = own.tb_next
            traceback.print_exception(type(error), error, own)
            status = 1
            link.send("failure", **describe(error, link.folder))
        sys.stdout.flush()
        mode = getattr(sys.modules.get("opscope_npu.device"), "MODE", None)
        asserted = bool(mode and mode.asserted)
        link.send("end", exit=int(status), asserted=asserted, tests=self._tests)

    def _load(self, name: str) -> ModuleType:
        file = self._request["file"]
        sys.argv = [file, *self._request["arguments"]]
        loader = importlib.machinery.SourceFileLoader(name, file)
        module = sys.modules[name] = ModuleType(name)
        module.__file__, module.__loader__ = file, loader
        sys.dont_write_bytecode = True
        loader.exec_module(module)
        return module

    def _imported(self) -> ModuleType:
        stem = Path(self._request["file"]).stem
        name = f"{stem}_" if stem in sys.modules else stem
        self._module = self._module or self._load(name)
        return self._module

    def script(self) -> None:
        self._load("__main__")

    def function(self) -> None:
        getattr(self._imported(), self._request["entry"])(**self._request["keywords"])

    def model(self) -> None:
        from .modules import run_model

        run_model(self._imported(), self._request["entry"])

    def export(self) -> None:
        from .device import MODE
        from .modules import export

        MODE.is_marking = False  # the tracer must see the CPU's tensors as such
        export(self._imported(), self._link)

    def adapt(self) -> None:
        import triton

        file = self._link.folder / "kernel.ttir"
        self._link.send("adapted", ir=triton.compile(str(file)).kernel.decode())

    def tests(self) -> int:
        import pytest

        from .outcomes import OneProcess, Outcomes

        request, outcomes = self._request, Outcomes(self._link, self._launches)
        sys.path[0] = str(Path.cwd())  # as for python -m pytest
        words = ["::".join(filter(None, (request["file"], request["entry"])))]
        words += [
            "-p",
            "no:faulthandler",
            "-o",
            f"cache_dir={self._link.folder}/pytest",
        ]
        words += ["--assert=plain"] * bool(request["unsaved"])  # it reads files itself
        status = pytest.main([*words, *request["arguments"]], [outcomes, OneProcess()])
        self._tests = dict(outcomes.counts)
        return int(status)
