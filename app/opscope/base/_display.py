"""Saying what the window lacks, where Qt itself would just abort."""

import ctypes
import os
import sys

from opscope.base._errors import MissingToolError
from opscope.base._files import read_text, resource_path


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_packages(x11: bool = True) -> list[str]:
    """The Debian packages that Qt needs and this machine lacks."""
    if sys.platform != "linux":
        return []
    lines = read_text(resource_path("qt-libraries.txt")).splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return [
        package
        for package, library, use in rows
        if (x11 or use != "x11") and not _loads(library)
    ]


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


def check_display() -> None:
    if not has_display():
        raise MissingToolError(
            "there is no display for the window (DISPLAY is not set); "
            "the commands in opscope --help work without one"
        )
    default = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    x11 = (os.environ.get("QT_QPA_PLATFORM") or default) == "xcb"
    if missing := missing_packages(x11):
        raise MissingToolError(
            "Qt needs system libraries that are missing. On Debian or Ubuntu:\n"
            f"sudo apt-get install {' '.join(missing)}"
        )
