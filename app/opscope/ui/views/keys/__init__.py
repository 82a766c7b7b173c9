"""The tiling-key and kernel-type inspectors for Ascend C kernels."""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from opscope.base import InputError
from opscope.ui.shell import Workbench

if TYPE_CHECKING:
    from opscope.ui.views.keys._view import KeysView

_SNIFFED_BYTES = 256 << 10
_SIGNS = {
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".cce", ".asc"), (b"__global__",)),
    ".json": (b'"binFileName"', b'"kernelList"', b'"jsonList"'),
    ".o": (b"\x7fELF",),
    ".i": (b"",),
}


@dataclass(frozen=True)
class CompiledEntry:
    """One device function of compiled MLIR. None is what only run time decides."""

    name: str
    tiling_key: int | None = None
    core_type: str = ""
    block_count: int | None = None
    tiling_data: tuple[tuple[str, int | None], ...] = ()


def install(workbench: Workbench) -> None:
    workbench.add_opener(
        "Tiling keys", _is_kernel, lambda path: _open(workbench, path), priority=10
    )
    workbench.actions_.add(
        "keys",
        "Inspect Tiling &Keys",
        lambda: _current(workbench),
        section=6,
        shortcut="F8",
        tip="List the tiling keys and kernel types of this Ascend C kernel",
    )
    workbench.actions_.add(
        "build",
        "&Build Operator",
        lambda: _current(workbench).build(),
        section=6,
        shortcut="Ctrl+B",
        tip="Run the build command from Settings",
    )


def show_variant(
    workbench: Workbench,
    op_file: Path,
    op_type: str,
    variant: int,
    *,
    raise_tab: bool = True,
) -> None:
    """Show a variant's keys. Without `raise_tab`, only open inspectors follow."""
    if not raise_tab and f"{__name__}._view" not in sys.modules:
        return  # no inspector was ever opened, so there is no need to load one
    from opscope.ascendc import project_above
    from opscope.ui.views.keys._view import KeysView

    folder = project_above(op_file) or op_file.parent
    views = [
        view
        for view in workbench.tabs.views()
        if isinstance(view, KeysView) and view.shows(folder, op_type)
    ]
    if raise_tab:
        path = views[0].path if views else folder
        key = views[0].key if views else ("keys", folder, op_type)
        views = [workbench.show_view(key, lambda: KeysView(workbench, path, key))]
    for view in views:
        view.choose_variant(op_file, op_type, variant)


def show_compiled(
    workbench: Workbench, title: str, soc: str, entries: Sequence[CompiledEntry]
) -> None:
    """Show the tiling and the cores of compiled MLIR, in the tab of that `title`."""
    from opscope.ui.views.keys._compiled_view import CompiledView

    view = workbench.show_view(
        ("compiled keys", title), lambda: CompiledView(workbench, f"Keys: {title}")
    )
    view.show_entries(soc, entries)


def _is_kernel(path: Path) -> bool:
    if path.is_dir():
        return (path / "op_kernel").is_dir()
    with contextlib.suppress(OSError):
        if (signs := _SIGNS.get(path.suffix)) and path.is_file():
            with path.open("rb") as file:
                head = file.read(_SNIFFED_BYTES)
            return any(sign in head for sign in signs)
    return False


def _open(workbench: Workbench, path: Path) -> "KeysView":
    from opscope.ui.views.keys._view import KeysView

    key = ("keys", path)
    return workbench.show_view(key, lambda: KeysView(workbench, path, key))


def _current(workbench: Workbench) -> "KeysView":
    """The inspector for the current tab: for its kernel, or for its operator's."""
    from opscope.ascendc import project_above
    from opscope.ui.views.keys._view import KeysView

    view = workbench.tabs.current()
    if isinstance(view, KeysView):
        return view
    path: Path | None = getattr(view, "path", None)
    if path and not _is_kernel(path):
        path = project_above(path)
    if not path:
        raise InputError(
            "Open an Ascend C kernel first: a .cpp with a __global__ function, a .i, "
            "a built .json or .o, or an operator's folder."
        )
    return _open(workbench, path)
