"""Asks once for each folder whose code a Case would run."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from opscope.case import Case
from opscope.project import code_in, untrusted_folders
from opscope.ui.model import Services
from opscope.ui.widgets import ask


def ask_for_trust(
    services: Services, cases: Iterable[Case], holder: Path, parent: QWidget
) -> bool:
    """Whether all `cases`, which come from the file `holder`, may run."""
    for case in cases:
        while folders := untrusted_folders(case, holder, services.settings):
            detail = (
                f"{holder.name} holds {' and '.join(code_in(case))}, which can do "
                "anything that you can. The folder's subfolders are trusted too."
            )
            if not ask(parent, f"Run code from {folders[0]}?", detail, "Trust and run"):
                return False
            services.trust(folders[0])
    return True
