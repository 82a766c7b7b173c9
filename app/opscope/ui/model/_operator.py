"""An Ascend C operator: its descriptions, kernels and products share one tab."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from opscope.case import Case
from opscope.ui.model._services import Services
from opscope.ui.model._subject import Subject

if TYPE_CHECKING:
    from opscope.ascendc import KernelReport


def _home(path: Path) -> Path:
    from opscope.ascendc import project_above

    return path if path.is_dir() else project_above(path) or path


class OperatorSubject(Subject):
    """Signal: `report_changed()`. The Case's source is the kernel, or the folder.

    Until a variant, or none, is chosen, the `first_variant` is taken.
    """

    report_changed = Signal()

    def __init__(self, services: Services, kind: str, case: Case) -> None:
        super().__init__(services, kind, case)
        self._home = _home(case.source)
        self.report: KernelReport | None = None
        self.first_variant = True

    @property
    def path(self) -> Path:
        return self._home

    def take(self, path: Path) -> bool:
        from opscope.opinfo import declares_ops

        if _home(path) != self._home:
            return False
        if path.suffix.lower() != ".ini" and (path.is_dir() or not declares_ops(path)):
            self.change(source=path)
        elif self.case.source == path:  # a description says nothing of keys
            self.change(source=self._home if self._home.is_dir() else path.parent)
        return True

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self._home)

    def choose_variant(self, variant: int | None, **choices: object) -> None:
        self.first_variant = False
        self.case = self.case.changed(variant=variant, **choices)
        self.case_changed.emit()

    def show_report(self, report: "KernelReport | None") -> None:
        self.report = report
        self.report_changed.emit()
        if report and not self.case.compile_options.soc:
            self.name_soc(report.soc)
