"""The bar that shows and edits a Case. A new field is an entry of `FIELDS`."""

import shlex
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from opscope.base import OpscopeError
from opscope.case import MAX_BLOCKS, MAX_REPEATS
from opscope.socs import SOCS
from opscope.ui.model import KernelSubject, OperatorSubject, Subject
from opscope.ui.shell._choice_boxes import (
    ChoiceBox,
    Offers,
    OperatorReferenceBox,
    ReferenceBox,
)
from opscope.ui.views import load
from opscope.ui.widgets import explain, row, tooltip


def _pipelines(subject: KernelSubject) -> tuple[Offers, str]:
    offers = subject.setup.pipelines
    return offers, subject.case.compile_options.pipeline or next(iter(offers), "")


def _targets(subject: KernelSubject) -> tuple[Offers, str]:
    return dict.fromkeys(subject.setup.socs, ("", "")), subject.soc.name


def _all_socs(subject: Subject) -> tuple[Offers, str]:
    return {soc.unique_name: ("", "") for soc in SOCS}, subject.soc.unique_name


def _devices(subject: KernelSubject) -> tuple[Offers, str]:
    offers = {name: (tip, "") for name, tip in subject.setup.devices.items()}
    return offers, subject.case.device or subject.setup.device


class _Device(ChoiceBox):
    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject, "device", "device", _devices)

    def refresh(self) -> None:
        super().refresh()
        setup = self._subject.setup
        if setup.pipelines:  # else it is yet to be worked out
            self.setHidden(not setup.devices)


class _Number(QSpinBox):
    def __init__(
        self, subject: Subject, name: str, title: str, least: int, most: int, tip: str
    ) -> None:
        super().__init__(minimum=least, maximum=most, prefix=f"{title}: ")
        self.setToolTip(tip)
        self.setAccessibleName(title)
        self.setKeyboardTracking(False)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(f"{title}: 0000") + 26)
        self._subject, self._name = subject, name
        self.valueChanged.connect(self._on_changed)

    def refresh(self) -> None:
        with QSignalBlocker(self):
            self.setValue(min(self._subject.case.choices()[self._name], self.maximum()))

    def commit(self) -> None:
        self.interpretText()

    def _on_changed(self, value: int) -> None:
        self._subject.change(**{self._name: value})


class _Words(QLineEdit):
    """A choice that is split as a shell would, or with `is_one` taken whole."""

    def __init__(
        self, subject: Subject, name: str, hint: str, is_one: bool = False
    ) -> None:
        super().__init__(placeholderText=hint)
        self.setAccessibleName(hint)
        self.setMinimumWidth(60)
        self._subject, self._name, self._is_one = subject, name, is_one
        self.editingFinished.connect(self._on_finished)

    def refresh(self) -> None:
        if not self.isModified():
            chosen = self._subject.case.choices()[self._name]
            self.setText((chosen or "") if self._is_one else shlex.join(chosen))

    def commit(self) -> None:
        from opscope.pipeline import split_flags

        if self.isModified():
            text = self.text().strip()
            chosen = (text or None) if self._is_one else split_flags(text)
            self.setModified(False)
            self._subject.change(**{self._name: chosen})

    def _on_finished(self) -> None:
        try:
            self.commit()
        except OpscopeError as error:
            self._subject.services.report(error)


class _AllStages(QCheckBox):
    def __init__(self, subject: Subject) -> None:
        tip = "Simulate every changed stage too, to find the first wrong pass"
        super().__init__("All stages")
        self.setToolTip(tooltip(tip))
        self._subject = subject
        self.clicked.connect(self._on_clicked)

    def refresh(self) -> None:
        self.setChecked(self._subject.case.all_stages)

    def _on_clicked(self, checked: bool) -> None:
        self._subject.change(all_stages=checked)


class _Summary(QPushButton):
    """Choices that take a form: it says what they are, if any apply, and opens that."""

    def __init__(
        self, subject: Any, command: str, summary: Callable[[Any], str]
    ) -> None:
        super().__init__()
        self._subject, self._summary = subject, summary
        self._action = subject.services.commands[command]
        self.clicked.connect(self._action.trigger)

    def refresh(self) -> None:
        text = self._summary(self._subject)
        brief = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 210)
        self.setText(brief.replace("&", "&&"))
        self.setToolTip(tooltip(f"{text}\n{self._action.statusTip()}"))
        self.setVisible(bool(text))


def _inputs(subject: KernelSubject) -> str:
    seed = f"seed {subject.case.golden_options.seed}"
    if not subject.result:
        return f"Inputs: {seed}"
    from opscope.tensors import dtype_of

    golden = subject.result.golden
    inputs = zip(golden.input_names, golden.inputs, strict=True)
    shapes = (f"{n.lstrip('%')} {dtype_of(x)}{list(x.shape)}" for n, x in inputs)
    return "  ".join([*shapes, seed])


def _call(subject: OperatorSubject) -> str:
    given = (f"{n} {spec}" for n, spec in subject.case.golden_options.tensors.items())
    inputs = "  ".join(map(str, subject.call.inputs if subject.call else given))
    return (inputs or "Inputs…") * subject.has_source


def _launch(subject: KernelSubject) -> str:
    grid = "×".join(map(str, subject.case.launch.grid))
    return f"Grid {grid}…" * subject.setup.takes_buffers


def _field(kind: Callable[..., QWidget], *arguments: Any) -> Callable[[Subject], Any]:
    return lambda subject: kind(subject, *arguments)


_RUNS = tooltip("Run the device this many times, to expose races")
_SEED = tooltip("The same seed gives the same inputs")

# A field has `refresh`, and `commit` if it can hold half-typed text.
FIELDS: dict[str, Callable[[Subject], Any]] = {
    "inputs": _field(_Summary, "golden.open", _inputs),
    "call": _field(_Summary, "operator.inputs", _call),
    "seed": _field(_Number, "seed", "Seed", 0, 2**31 - 1, _SEED),
    "launch": _field(_Summary, "simulate.launch", _launch),
    "pipeline": _field(ChoiceBox, "pipeline", "pipeline", _pipelines),
    "soc": _field(ChoiceBox, "soc", "SoC", _targets),
    "any_soc": _field(ChoiceBox, "soc", "SoC", _all_socs),
    "block_dim": lambda s: _Number(
        s, "block_dim", "Blocks", 1, MAX_BLOCKS, explain("block")
    ),
    "flags": _field(_Words, "flags", "Extra compiler flags"),
    "entry": _field(_Words, "entry", "Only this test, module or function", True),
    "arguments": _field(_Words, "arguments", "Arguments for the script or pytest"),
    "device": _field(_Device),
    "reference": ReferenceBox,
    "operator_reference": OperatorReferenceBox,
    "repeat": _field(_Number, "repeat", "Runs", 1, MAX_REPEATS, _RUNS),
    "all_stages": _AllStages,
    "target": lambda subject: load("keys._target_bar:TargetBar")(subject),
}


class CaseBar(QFrame):
    def __init__(self, subject: Subject, names: tuple[str, ...]) -> None:
        super().__init__()
        self.setObjectName("case-bar")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.fields = {name: FIELDS[name](subject) for name in names}
        layout = row(*self.fields.values(), None)
        layout.setContentsMargins(8, 3, 8, 3)
        for name in {"flags", "target", "entry", "arguments"} & set(names):
            layout.setStretchFactor(self.fields[name], 1000)
        self.setLayout(layout)
        if not names:
            self.hide()
            return
        self.setFocusProxy(self.fields[names[0]])
        subject.case_changed.connect(self._refresh)
        subject.result_changed.connect(self._refresh)
        if isinstance(subject, KernelSubject):
            subject.setup_changed.connect(self._refresh)
        self._refresh()

    def commit(self) -> None:
        """Take what is still being typed, as before a run."""
        for field in self.fields.values():
            getattr(field, "commit", tuple)()

    def _refresh(self) -> None:
        for field in self.fields.values():
            field.refresh()
