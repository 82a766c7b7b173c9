"""What the pages of one inspector share: the report, and the key that is chosen."""

import functools
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from opscope.ascendc import (
    KernelDetails,
    KernelReport,
    KeyExplanation,
    KeySet,
    TilingKey,
)
from opscope.base import OpscopeError, call_in_child
from opscope.cpp import SourceLine
from opscope.ui.views import View
from opscope.ui.widgets import Details


class KeyInspection(QObject):
    """Signals: `report_changed`, later `survey_changed`; `key_changed`; `outdated`;
    and `search_requested(value)` for a key that this SoC and variant do not build."""

    report_changed = Signal()
    survey_changed = Signal()
    key_changed = Signal()
    outdated = Signal()
    search_requested = Signal(object)

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.view, self.services = view, view.services
        self.report: KernelReport | None = None
        self.survey: KernelDetails | None = None
        self.key: TilingKey | None = None
        self.unbuilt: KeyExplanation | None = None  # asked about since `key` was chosen
        self.stale = False  # another report has been asked for

    @property
    def keyset(self) -> KeySet:
        return self.report.keyset if self.report else KeySet()

    @property
    def surveying(self) -> bool:
        """Whether structs and products are still to come."""
        return self.report is not None and self.survey is None

    def outdate(self) -> None:
        self.stale = True
        self.outdated.emit()
        self._describe_key()

    def set_report(self, report: KernelReport | None) -> None:
        self.report, self.survey, self.unbuilt, self.stale = report, None, None, False
        same = self.keyset.find(self.key.value) if self.key else None
        self.key = same or next(iter(self.keyset.keys), None)
        self.report_changed.emit()
        self._describe_key()

    def set_survey(self, survey: KernelDetails) -> None:
        self.survey = survey
        self.survey_changed.emit()
        self._describe_key()

    def choose_key(self, key: TilingKey) -> None:
        if key is not self.key or self.unbuilt:
            self.key, self.unbuilt = key, None
            self.key_changed.emit()
        self._describe_key()

    def choose_unbuilt(self, found: KeyExplanation) -> None:
        self.unbuilt = found
        self.key_changed.emit()
        self._describe_key()

    def struct_name(self, key: TilingKey) -> str | None:
        return self.survey.structs.name_for(key) if self.survey else key.tiling_struct

    def open_place(self, place: SourceLine | None) -> None:
        if place:
            self.services.nav.open_source(place.path, place.line, None)

    def start(
        self,
        title: str,
        function: Callable[..., Any],
        *args: Any,
        on_done: Callable[[Any], None],
        on_partial: Callable[[Any], None] | None = None,
        on_error: Callable[[OpscopeError], None] | None = None,
        quiet: bool = False,
        **kwargs: Any,
    ) -> None:
        """Call a core function in a child process; a newer call supersedes it."""
        limit = self.services.settings.time_limit
        self.services.jobs.start(
            title,
            lambda task: call_in_child(
                function, *args, task=task, time_limit=limit, label=title, **kwargs
            ),
            owner=self.view,
            key=function.__name__,
            on_done=on_done,
            on_partial=on_partial,
            on_error=on_error,
            quiet=quiet,
        )

    def _describe_key(self) -> None:
        if (found := self.unbuilt) and not self.stale:
            text = f"Not built: {found.reason}."
            title = f"Tiling key {found.value}"
            self.view.inspect(Details(title, [("Hex", hex(found.value))], text))
            return
        if self.stale or not (key := self.key):
            self.view.inspect(None)
            return
        typing, template = key.typing, self.keyset.template
        rows: list[tuple[str, object]] = [
            ("Hex", hex(key.value)),
            ("Kernel type", typing.label),
            ("Type from", typing.origin),
            ("Tiling struct", self.struct_name(key)),
            ("Deterministic", yes_or_no(key.deterministic)),
            ("Built with", key.leader),
        ]
        fields = zip(template.fields if template else (), key.values, strict=False)
        for field, value in fields:
            name = field.label(value)
            rows.append((field.name, name if name.isdigit() else f"{name} ({value})"))
        places = {key.place: "Key"}
        places.setdefault(typing.place, "Type")
        links = [
            (f"{what} at {place}", functools.partial(self.open_place, place))
            for place, what in places.items()
            if place
        ]
        shown = [(name, value) for name, value in rows if value is not None]
        text = "\n".join(sentence(fact) for fact in typing.evidence)
        self.view.inspect(Details(f"Tiling key {key.value}", shown, text, links))


class InspectionPage(QWidget):
    """One tab of the inspector. It is brought up to date only while it is shown."""

    def __init__(self, session: KeyInspection) -> None:
        super().__init__()
        self.session = session
        self._pending = {"report", "survey", "key"}
        session.report_changed.connect(self._on_report_changed)
        session.survey_changed.connect(self._on_survey_changed)
        session.key_changed.connect(self._on_key_changed)

    def show_report(self) -> None:
        pass

    def show_survey(self) -> None:
        pass

    def show_key(self) -> None:
        pass

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._catch_up()

    def _on_report_changed(self) -> None:
        self._catch_up("report", "survey", "key")

    def _on_survey_changed(self) -> None:
        self._catch_up("survey")

    def _on_key_changed(self) -> None:
        self._catch_up("key")

    def _catch_up(self, *changed: str) -> None:
        self._pending.update(changed)
        if self.isVisible():
            pending, self._pending = self._pending, set()
            if "report" in pending:
                self.show_report()
            if "survey" in pending:
                self.show_survey()
            if "key" in pending:
                self.show_key()


def yes_or_no(flag: bool | None) -> str | None:
    return None if flag is None else "yes" if flag else "no"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}." if text else ""
