"""Whose code is running, and whether it is judging a value."""

from __future__ import annotations

import dis
import re
import sys
import sysconfig
from pathlib import Path
from types import FrameType

_NOT_THE_USERS = (
    "<",
    str(Path(__file__).parents[1]),
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)
_JUDGES = re.compile("assert|fail|exit", re.IGNORECASE)


def is_users(file: str) -> bool:
    return not file.startswith(_NOT_THE_USERS) and "-packages/" not in file


def users_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def is_judging() -> bool:
    """Whether the user's code is in a call named for asserting, or goes on to a raise.

    A script that only prints a difference has checked nothing.
    """
    frame: FrameType | None = sys._getframe()
    callers = 2  # a helper may return what its caller asserts
    while frame and callers:
        code = frame.f_code
        if code.co_name.lstrip("_").startswith("assert"):
            return True
        if is_users(code.co_filename):
            callers -= 1
            for step in dis.get_instructions(code):
                is_name = step.opname.startswith("LOAD") and step.opname != "LOAD_CONST"
                calls = is_name and _JUDGES.search(str(step.argval))
                if step.offset > frame.f_lasti and (calls or "RAISE_V" in step.opname):
                    return True
        frame = frame.f_back
    return False
