"""What opening one or two tensor files does."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from opscope.accuracy import load_pair
from opscope.base import OpscopeError
from opscope.case import Criteria, ReadOptions
from opscope.tensors import open_tensor
from opscope.ui.model import (
    Services,
)
from opscope.ui.views.accuracy._files_dialog import FilesDialog
from opscope.ui.views.accuracy._reading import Files

_GOLDEN = re.compile(
    r"golden|expect|bench|(?<![a-z])(ref|cpu)(?![a-z])|reference", re.I
)


def _likeness_to_golden(path: Path) -> tuple[bool, bool]:
    return bool(_GOLDEN.search(path.name)), bool(_GOLDEN.search(path.parent.name))


def _have_a_shape(files: Files) -> bool:
    """Raises if they cannot be read as a pair."""
    load_pair(files.golden, files.actual)
    return any(
        open_tensor(spec).shape is not None for spec in (files.golden, files.actual)
    )


def open_files(services: Services, paths: Sequence[Path], parent: QWidget) -> None:
    """Two files that describe themselves are compared at once. For others, ask."""
    if len(paths) > 2:
        services.tell(
            f"Of {len(paths)} tensor files, the first two are compared. For many "
            "pairs, put them in two folders and compare those."
        )
    specs = [
        str(path) for path in sorted(paths[:2], key=_likeness_to_golden, reverse=True)
    ]
    if len(paths) == 1 and not any(_likeness_to_golden(paths[0])):
        specs.insert(0, "")
    golden, actual = [*specs, "", ""][:2]
    files = Files(golden, actual, ReadOptions())

    def show(files: Files) -> None:
        services.nav.open_case(files.case(Criteria()))

    def ask(_: OpscopeError | None = None) -> None:
        dialog = FilesDialog(services, files, parent)
        dialog.chosen.connect(show)
        dialog.open()

    if len(paths) < 2:
        ask()
        return
    services.jobs.start(
        "Look at the files",
        lambda _: _have_a_shape(files),
        owner=parent,
        on_done=lambda described: show(files) if described else ask(),
        on_error=ask,
        quiet=True,
    )
