"""Puts the stand-in in place, as far as this Python has PyTorch and Triton."""

from __future__ import annotations

import importlib.abc
import importlib.util
import os
import sys
from typing import Any

from .failures import NeedsNpu
from .link import Link


class _NoTriton(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "triton":
            raise ModuleNotFoundError(name="triton-ascend")


def install(link: Link) -> Any:
    """Returns the `Launches`, or None if there is no triton-ascend."""
    os.environ.update(
        TORCH_DEVICE_BACKEND_AUTOLOAD="0",  # a real torch_npu would look for CANN
        TRITON_DISABLE_LINE_INFO="0",
        TRITON_CACHE_DIR=link.request["cache"],  # the user's own must hold binaries
    )
    os.environ.pop("TRITON_INTERPRET", None)
    if "torch_npu" in sys.modules:
        raise NeedsNpu("the real torch_npu was imported before Opscope's stand-in")
    from . import device, packages

    device.install()
    packages.install(link.request["soc"])
    triton = importlib.util.find_spec("triton")
    folders = triton and triton.submodule_search_locations
    if not any(os.path.isdir(f"{f}/backends/ascend") for f in folders or ()):  # noqa: PTH112
        sys.meta_path.insert(0, _NoTriton())
        return None
    from . import driver, launches

    found = launches.Launches(link)
    driver.install(link.request["soc"], found)
    return found
