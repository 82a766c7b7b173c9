"""An Ascend C operator: its descriptions, kernels and products share one tab."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from opscope.case import Case
from opscope.ui.model._answer import Answer
from opscope.ui.model._audit import OperatorAudit
from opscope.ui.model._code import CodeSubject
from opscope.ui.model._kernel import Question
from opscope.ui.model._services import Services
from opscope.ui.model._setup import Setup, operator_setup

if TYPE_CHECKING:
    from opscope.ascendc import KernelReport
    from opscope.ascendc.cpu import Invocation

_PRODUCTS = (".json", ".o", ".i", ".ini")


def _home(path: Path) -> Path:
    from opscope.ascendc import project_above

    return path if path.is_dir() else project_above(path) or path


class OperatorSubject(CodeSubject):
    """Signal: `report_changed()`. The Case's source is the kernel, or the folder.

    Until a variant, or none, is chosen, the keys are those of the `first_variant`.
    """

    report_changed = Signal()

    def __init__(self, services: Services, kind: str, case: Case) -> None:
        self._home = _home(case.source)
        self._texts: dict[Path, str] = {}  # of its files that are in editors
        self._edits = 0
        super().__init__(services, kind, case)
        self.report: KernelReport | None = None
        self.call: Invocation | None = None  # as its host code last took the Case
        self.first_variant = True
        self.result_changed.connect(self._take_call)
        OperatorAudit(self)

    @property
    def path(self) -> Path:
        return self._home

    @property
    def edit_count(self) -> str | None:
        return self._question()[1]

    @property
    def has_source(self) -> bool:
        """Not so for a description or a built kernel that stands alone."""
        return self._home.is_dir() or (
            self.case.source == self._home and self._home.suffix not in _PRODUCTS
        )

    def take(self, path: Path) -> bool:
        from opscope.ascendc import operator_meant_by
        from opscope.opinfo import declares_ops

        if _home(path) != self._home:
            return False
        if path.suffix.lower() != ".ini" and (path.is_dir() or not declares_ops(path)):
            self.change(source=path)
        elif self.case.source == path:  # a description says nothing of keys
            self.change(source=self.folder)
        if path.is_file() and (named := operator_meant_by(path)) is not None:
            self.change(op_type=named)
        return True

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self._home)

    def current_case(self) -> Case:
        """With every unsaved file, since a header may lie anywhere."""
        unsaved = self.services.files.unsaved().items()
        code = {p: t for p, t in unsaved if self.holds(p) or p.suffix in (".h", ".hpp")}
        return self._question()[0].changed(unsaved=code)

    def compile(self) -> None:
        self.services.tell("An operator is compiled by Check (F5), for its inputs.")

    def recall(self, answer: Answer, was_checked: bool) -> None:
        """Its keys are read again in any case."""
        if was_checked:
            super().recall(answer, was_checked)

    def resume(self) -> None:
        if self.judges:
            super().resume()

    def choose_variant(self, variant: int | None, **choices: object) -> None:
        self.first_variant = False
        self.case = self.case.changed(variant=variant, **choices)
        self.case_changed.emit()

    def show_report(self, report: "KernelReport | None") -> None:
        self.report = report
        self.report_changed.emit()
        if report and not self.case.compile_options.soc:
            self.name_soc(report.soc)

    def show_call(self, call: "Invocation | None") -> None:
        self.call = call
        self.setup_changed.emit()

    def say_of_keys(self, answer: Answer | None, stale: str = "") -> None:
        """A check's answer says more, so it stays."""
        if not (self.judges or (self.answer and self.answer.commands)):
            self.say(answer, stale)

    def _take_call(self) -> None:
        if call := self.result and getattr(self.result.kernel, "call", None):
            self.show_call(call)

    def _ways_out(self) -> list[str]:
        return [*super()._ways_out(), "operator.inputs"]

    def _question(self) -> Question:
        """Any of its files may be edited, so a count of edits stands for the text."""
        for path, file in self.services.files.by_path.items():
            if self.holds(path):
                text, old = file.text(), self._texts.get(path)
                self._edits += file.is_modified() if old is None else text != old
                self._texts[path] = text
        has_host = (self._home / "op_host").is_dir()
        is_whole = has_host or self.case.source.suffix in _PRODUCTS
        case = dataclasses.replace(self.case, source=self._home)
        return case if is_whole else self.case, str(self._edits)

    def _look_around(self) -> Callable[[], Setup]:
        return functools.partial(operator_setup, self.folder)
