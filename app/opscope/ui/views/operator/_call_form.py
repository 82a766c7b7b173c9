"""A field for each tensor and attribute of an operator, and for the chip's size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from opscope.ascendc.cpu import Attribute, Definition, Invocation, Port, parse_value
from opscope.base import InputError
from opscope.case import CHOICES, OUTPUT_MARK, choice_from
from opscope.tensors import format_shape, generated_spec
from opscope.ui.model import OperatorSubject
from opscope.ui.widgets import Debounce, label, tooltip

_SHAPE = re.compile(r"\[?(\d+(?:\s*[,x×]\s*\d+)*)\]?")
_TENSOR = (
    "A shape such as 33,1001; with a dtype, float16[33,1001]; with values, "
    "int64[2]=3,4; or a file. The tensors of a list are separated by semicolons."
)
_PARAMETER = "A number, or for a pointer a tensor: float16[33,1001] or a file."
_AUTO_SYNC = {"as the build files say": "", "on": "on", "off": "off"}
_NUMBERS = {"cores": "Vector cores", "ub_bytes": "UB bytes", "seed": "Seed"}


@dataclass(frozen=True)
class _Field:
    """`port` is None for an attribute."""

    name: str
    port: Port | None
    edit: QLineEdit
    number: int | None = None  # of the port
    is_output: bool = False


class CallForm(QWidget):
    """Signal: `refused(error)` for text that is no choice. The Case follows typing."""

    refused = Signal(object)

    def __init__(self, subject: OperatorSubject) -> None:
        super().__init__()
        self._subject = subject
        self._definition: Definition | None = None
        self._fields: list[_Field] = []
        self.numbers: dict[str, QLineEdit] = {}
        self._rows = QFormLayout(self)
        self._soon = Debounce(self, 250, self.commit)
        subject.case_changed.connect(self._show_case)

    def field(self, name: str) -> QLineEdit:
        return next(each.edit for each in self._fields if each.name == name)

    def show_definition(self, definition: Definition) -> None:
        if definition == self._definition:
            return
        self._definition, self._fields = definition, []
        while self._rows.rowCount():
            self._rows.removeRow(0)
        is_direct = not definition.has_tiling
        taken = {port.name for port in definition.inputs}
        for title, ports in (
            ("Parameters" if is_direct else "Inputs", definition.inputs),
            ("Outputs", definition.outputs),
        ):
            self._heading(title, bool(ports))
            is_output = title == "Outputs"
            for at, port in ((n, p) for n, p in enumerate(ports) if not p.virtual):
                mark = OUTPUT_MARK * (is_output and port.name in taken)
                edit = self._edit(port.name, _PARAMETER if is_direct else _TENSOR)
                edit.setPlaceholderText("optional" * port.optional)
                self._fields.append(_Field(port.name + mark, port, edit, at, is_output))
        self._heading("Attributes", bool(definition.attributes))
        for each in definition.attributes:
            edit = self._edit(each.name, f"Of type {each.type}; a list is like [1,2]")
            edit.setPlaceholderText(_default(each))
            self._fields.append(_Field(each.name, None, edit))
        self._heading("Run")
        numbers = {"block_dim": "Blocks", "seed": "Seed"} if is_direct else _NUMBERS
        self.numbers = {n: self._edit(t, CHOICES[n].help) for n, t in numbers.items()}
        for name in self.numbers.keys() & {"cores", "ub_bytes"}:
            self.numbers[name].setPlaceholderText("the SoC's")
        self.auto_sync = QComboBox()
        self.auto_sync.addItems(list(_AUTO_SYNC))
        self.auto_sync.setToolTip(tooltip(CHOICES["auto_sync"].help))
        self.auto_sync.activated.connect(self._soon.poke)
        self._rows.addRow("Auto-sync", self.auto_sync)
        self._show_case()

    def show_call(self, call: Invocation) -> None:
        """What was left open shows, in grey, as it was settled."""
        for field in self._fields:
            side = call.outputs if field.is_output else call.inputs
            operands = [x for x in side if x.port == field.number]
            if specs := [f"{x.dtype}{format_shape(x.shape)}" for x in operands]:
                field.edit.setPlaceholderText("; ".join(specs))

    def commit(self) -> None:
        self._soon.stop()
        if not self._definition:
            return
        tensors: dict[str, str] = {}
        attributes = {}
        for field in self._fields:
            if not (text := field.edit.text().strip()):
                continue
            is_number = isinstance(parse_value(text), int | float)
            if not field.port or (is_number and not self._definition.has_tiling):
                attributes[field.name] = text
            else:
                tensors |= dict(_specs(field, text))
        try:
            numbers = {n: self._number(n, edit) for n, edit in self.numbers.items()}
        except InputError as error:
            self.refused.emit(error)
            return
        self._subject.change(
            tensors=choice_from("tensors", tensors, self._subject.folder),
            attributes=attributes,
            auto_sync=_AUTO_SYNC[self.auto_sync.currentText()],
            **{name: value for name, value in numbers.items() if value != ""},
        )

    def _number(self, name: str, edit: QLineEdit) -> object:
        """Left empty, a size is the SoC's, and any other stays as it is."""
        if text := edit.text().strip():
            return choice_from(name, parse_value(text))
        return None if edit.placeholderText() else ""

    def _heading(self, title: str, is_needed: bool = True) -> None:
        if is_needed:
            self._rows.addRow(label(title, "heading"))

    def _edit(self, title: str, tip: str) -> QLineEdit:
        edit = QLineEdit()
        edit.setToolTip(tooltip(tip))
        edit.setAccessibleName(title)
        edit.textEdited.connect(self._soon.poke)
        self._rows.addRow(label(title), edit)
        return edit

    def _show_case(self) -> None:
        if not self._definition or self._soon.isActive():
            return
        choices = self._subject.case.choices()
        texts = {edit: choices[name] for name, edit in self.numbers.items()}
        for field in self._fields:
            is_list = bool(field.port and field.port.dynamic)
            name, mark, rest = field.name.partition(OUTPUT_MARK)
            pattern = re.escape(name) + r"\d*" * is_list + mark + rest
            given = {
                **(choices["tensors"] if field.port else {}),
                **choices["attributes"],
            }
            own = (spec for key, spec in given.items() if re.fullmatch(pattern, key))
            texts[field.edit] = "; ".join(own)
        for edit, text in texts.items():
            if not (edit.hasFocus() and edit.isModified()):
                edit.setText("" if text is None else str(text))
        with QSignalBlocker(self.auto_sync):
            chosen = list(_AUTO_SYNC.values()).index(choices["auto_sync"])
            self.auto_sync.setCurrentIndex(chosen)


def _default(attribute: Attribute) -> str:
    if (value := attribute.default) is None:
        return "required"
    return f"{float(value):.7g}" if attribute.type == "float" else str(value)


def _specs(field: _Field, text: str) -> Iterator[tuple[str, str]]:
    """A shape alone keeps the dtype that the field has shown."""
    is_list = bool(field.port and field.port.dynamic)
    shown = generated_spec(field.edit.placeholderText().partition(";")[0])
    name, mark, _ = field.name.partition(OUTPUT_MARK)
    for at, spec in enumerate(map(str.strip, text.split(";") if is_list else [text])):
        if shape := _SHAPE.fullmatch(spec):
            sizes = re.sub("[x×]", ",", shape[1])
            spec = f"{shown[0] if shown else 'float32'}[{sizes}]"
        if spec:
            yield name + str(at) * is_list + mark, spec
