"""Which panel opens which file."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from opscope.base import OpscopeError
from opscope.ui.shell._view import View


@dataclass(frozen=True)
class Opener:
    name: str
    accepts: Callable[[Path], bool]
    open: Callable[[Path], View | None]
    priority: int


class Openers(list[Opener]):
    def accepting(self, path: Path) -> list[Opener]:
        """Best first."""
        found = []
        for opener in self:
            # What is wrong with an unreadable file is said when it is opened.
            with contextlib.suppress(OSError, OpscopeError):
                if opener.accepts(path):
                    found.append(opener)
        return sorted(found, key=lambda opener: -opener.priority)
