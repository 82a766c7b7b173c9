"""The drop-down lists of the Case's bar."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QFileDialog, QInputDialog

from opscope.case import choice_from
from opscope.ui.model import OperatorSubject, Subject
from opscope.ui.widgets import explain, tooltip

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


class ReferenceBox(ChoiceBox):
    _OWN, _OTHER = "against the source", "against a script…"
    _OWN_TIP = "The source itself, evaluated on NumPy"
    _EXPECTED = "against expressions or files…"

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject, "golden_script", "golden", self._offer)

    @classmethod
    def _offer(cls, subject: Subject) -> tuple[Offers, str]:
        options = subject.case.golden_options
        script, expect = options.golden_script, options.expect
        offers = {
            cls._OWN: (cls._OWN_TIP, ""),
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
                self, "Run a golden script", str(self._folder()), "*.py"
            )
            if name:
                self._subject.change(golden_script=Path(name))
        self.refresh()

    def _folder(self) -> Path:
        path: Path = self._subject.path
        return path if path.is_dir() else path.parent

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
            folder = self._folder()
            self._subject.change(expect=choice_from("expect", stored, folder))


class OperatorReferenceBox(ReferenceBox):
    """Also the operator's own scripts, and a built-in op of its name."""

    _OWN = "with no reference"
    _OWN_TIP = "Only the sanitizer judges; the values are not checked"

    @classmethod
    def _offer(cls, subject: Any) -> tuple[Offers, str]:
        offers, chosen = super()._offer(subject)
        own = {text: (tip, "") for text, (tip, _) in _ready_made(subject).items()}
        return {**offers, **own}, chosen

    def choose(self, text: str) -> None:
        if found := _ready_made(self._subject).get(text):
            self._subject.change(**{"golden_script": None, "expect": {}} | found[1])
        super().choose(text)

    def refresh(self) -> None:
        super().refresh()
        self.setVisible(self._subject.has_source)


def _ready_made(subject: OperatorSubject) -> dict[str, tuple[str, dict[str, Any]]]:
    """Each with its tooltip and its choices."""
    found: dict[str, tuple[str, dict[str, Any]]] = {}
    for script in subject.setup.goldens:
        text = f"against its {script.relative_to(subject.folder)}"
        found[text] = "The operator's own script", {"golden_script": script}
    if subject.call:
        from opscope.golden import suggested_reference

        if expect := suggested_reference(subject.call):
            tip = "\n".join(f"{name}={text}" for name, text in expect.items())
            text = f"against the built-in {subject.call.definition.name}"
            found[text] = (
                f"If it computes what its name says:\n{tip}",
                {"expect": expect},
            )
    return found
