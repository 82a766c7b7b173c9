"""The bar that shows and edits a Case. A new field is an entry of `FIELDS`."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFrame,
    QInputDialog,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from opscope.base import OpscopeError
from opscope.case import MAX_BLOCKS, MAX_REPEATS, choice_from
from opscope.socs import SOCS
from opscope.ui.model import KernelSubject, Subject
from opscope.ui.views import load
from opscope.ui.widgets import explain, row, tooltip

# A choice's tooltip, and why it cannot be chosen if it cannot.
Offers = Mapping[str, tuple[str, str]]


class ChoiceBox(QComboBox):
    """`state` gives the offers and the one in force, which the Case may leave open."""

    def __init__(
        self,
        subject: Any,
        name: str,
        title: str,
        state: Callable[[Any], tuple[Offers, str]],
    ) -> None:
        super().__init__(maxVisibleItems=20)
        self.setToolTip(explain(title))
        self.setAccessibleName(title)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(190)
        self._subject, self._name, self._state = subject, name, state
        self._offers: Offers = {}
        self.textActivated.connect(self.choose)

    def choose(self, text: str) -> None:
        self._subject.change(**{self._name: text})

    def refresh(self) -> None:
        offers, chosen = self._state(self._subject)
        if chosen and chosen not in offers:
            offers = {**offers, chosen: ("", "")}
        if offers != self._offers:
            self._offers, items = offers, self.model()
            assert isinstance(items, QStandardItemModel)
            self.clear()
            self.addItems(list(offers))
            for index, (tip, why_not) in enumerate(offers.values()):
                items.item(index).setEnabled(not why_not)
                items.item(index).setToolTip(tooltip(why_not or tip))
        self.setCurrentIndex(self.findText(chosen))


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


class _Reference(ChoiceBox):
    _OWN, _OTHER = "against the source", "against a script…"
    _EXPECTED = "against expressions or files…"

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject, "golden_script", "golden", self._offer)

    @classmethod
    def _offer(cls, subject: Subject) -> tuple[Offers, str]:
        options = subject.case.golden_options
        script, expect = options.golden_script, options.expect
        offers = {
            cls._OWN: ("The source itself, evaluated on NumPy", ""),
            cls._OTHER: ("Run as: python FILE.py INPUT.npy... --out DIR", ""),
            cls._EXPECTED: ("For each output, a NumPy expression or a tensor", ""),
        }
        given = [script.name] if script else []
        given += (f"{name}={what}" for name, what in expect.items())
        return offers, f"against {', '.join(given)}" if given else cls._OWN

    def choose(self, text: str) -> None:
        if text == self._OWN:
            self._subject.change(golden_script=None, expect={})
        elif text == self._EXPECTED:
            self._ask_for_expected()
        elif text == self._OTHER:
            name, _ = QFileDialog.getOpenFileName(
                self, "Run a golden script", str(self._subject.path.parent), "*.py"
            )
            if name:
                self._subject.change(golden_script=Path(name))
        self.refresh()

    def _ask_for_expected(self) -> None:
        old = self._subject.case.golden_options.expect
        text, accepted = QInputDialog.getMultiLineText(
            self,
            "The outputs' reference",
            "One line for each output, by name or number: y=np.sqrt(x), or 0=want.npy",
            "\n".join(f"{name}={what}" for name, what in old.items()),
        )
        lines = [line.partition("=") for line in text.splitlines() if line.strip()]
        if accepted and not all(what.strip() for _, _, what in lines):
            self._subject.services.tell("Each line must be NAME=WHAT.", "error")
        elif accepted:
            stored = {name.strip(): what.strip() for name, _, what in lines}
            folder = self._subject.path.parent
            self._subject.change(expect=choice_from("expect", stored, folder))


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


class _Flags(QLineEdit):
    def __init__(self, subject: Subject) -> None:
        super().__init__(placeholderText="Extra compiler flags")
        self.setMinimumWidth(60)
        self._subject = subject
        self.editingFinished.connect(self._on_finished)

    def refresh(self) -> None:
        if not self.isModified():
            self.setText(shlex.join(self._subject.case.compile_options.flags))

    def commit(self) -> None:
        from opscope.pipeline import split_flags

        if self.isModified():
            flags = split_flags(self.text())
            self.setModified(False)
            self._subject.change(flags=flags)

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
    "seed": _field(_Number, "seed", "Seed", 0, 2**31 - 1, _SEED),
    "launch": _field(_Summary, "simulate.launch", _launch),
    "pipeline": _field(ChoiceBox, "pipeline", "pipeline", _pipelines),
    "soc": _field(ChoiceBox, "soc", "SoC", _targets),
    "any_soc": _field(ChoiceBox, "soc", "SoC", _all_socs),
    "block_dim": lambda s: _Number(
        s, "block_dim", "Blocks", 1, MAX_BLOCKS, explain("block")
    ),
    "flags": _Flags,
    "device": _field(ChoiceBox, "device", "device", _devices),
    "reference": _Reference,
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
        for name in {"flags", "target"} & set(names):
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
