"""A tiling struct's layout, and tiling data decoded by it."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog

from opscope.ascendc import (
    StructLayout,
    decode_tiling,
    parse_dump,
    read_tiling_data,
)
from opscope.base import InputError
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection, sentence
from opscope.ui.widgets import Banner, Column, Table, button, column, label, row

_MAX_ROWS = 20_000
_PADDING = "(padding)"
_NO_STRUCT = (
    "No tiling struct was found. Opscope looks for REGISTER_TILING_DEFAULT in the "
    "kernel, and for REGISTER_TILING_DATA_CLASS in op_host."
)


class _Row(NamedTuple):
    name: str
    type_name: str
    offset: int | None
    size: int | None
    value: int | float | None = None


class TilingDataPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self._data, self._data_name = b"", ""
        self.struct = QComboBox()
        self.struct.setAccessibleName("Tiling struct")
        self.struct.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.summary = label(wrap=True)
        self.banner = Banner()
        self.table: Table[_Row] = Table(
            [
                Column(
                    "Member",
                    lambda r: r.name,
                    colour=lambda r: "muted" if r.name == _PADDING else None,
                ),
                Column("Type", lambda r: r.type_name),
                Column("Offset", lambda r: r.offset),
                Column("Bytes", lambda r: r.size),
                Column("Value", lambda r: r.value),
            ],
            empty=_NO_STRUCT,
        )
        self.paste = button(
            "Paste data",
            self._paste,
            tip="Decode the hex or decimal dump on the clipboard",
        )
        self.use = button(
            "Use in Accuracy",
            self._use_in_accuracy,
            tip="Draw these tile and core boundaries in the Accuracy panel",
        )
        load = button(
            "Open data…", self._choose_file, tip="Decode a tiling .bin or hex dump"
        )
        self._definition = button("Definition", self._open_definition)
        top = row(
            label("Struct"), self.struct, self._definition, load, self.paste, self.use
        )
        top.setStretch(1, 1)
        self.setLayout(column(top, self.summary, self.banner, self.table, margin=6))
        self.struct.activated.connect(self._show_layout)

    def show_survey(self) -> None:
        survey, chosen = self.session.survey, self.struct.currentText()
        self.struct.clear()
        self.struct.addItems(list(survey.structs.layouts) if survey else [])
        self.struct.setCurrentText(chosen)
        self.show_key()

    def show_key(self) -> None:
        if (key := self.session.key) and (name := self.session.struct_name(key)):
            self.struct.setCurrentText(name)
        self._show_layout()

    def load(self, path: Path) -> None:
        try:
            self._set_data(read_tiling_data(path, self._layout()), path.name)
        except InputError as error:
            self.banner.show_message(str(error), "error")

    def _choose_file(self) -> None:
        report = self.session.report
        folder = str(report.kernel.folder) if report and report.kernel else ""
        name, _ = QFileDialog.getOpenFileName(self, "Open tiling data", folder)
        if name:
            self.load(Path(name))

    def _paste(self) -> None:
        try:
            self._set_data(
                parse_dump(QApplication.clipboard().text(), self._layout()),
                "the clipboard",
            )
        except InputError as error:
            self.banner.show_message(f"The clipboard: {error}", "error")

    def _set_data(self, data: bytes, name: str) -> None:
        self._data, self._data_name = data, name
        self._show_layout()

    def _layout(self) -> StructLayout | None:
        survey = self.session.survey
        return survey.structs.layouts.get(self.struct.currentText()) if survey else None

    def _show_layout(self) -> None:
        layout, name = self._layout(), self.struct.currentText()
        self.banner.hide()
        self._definition.setEnabled(bool(layout and layout.place))
        self.use.setEnabled(bool(layout and self._data))
        if not layout:
            missing = name and f"No definition of {name} is in reach."
            waiting = self.session.surveying
            self.summary.setText("Reading the tiling structs…" if waiting else missing)
            self.table.set_rows([])
            self.table.view.empty_text = "" if waiting else _NO_STRUCT
            return
        values, source = {}, "Open or paste tiling data to see its values."
        if self._data:
            decoded = decode_tiling(layout, self._data)
            values = {value.name: value.value for value in decoded.values}
            source = f"Values from {self._data_name}."
            if decoded.note:
                self.banner.show_message(sentence(decoded.note), "warning")
        self.summary.setText(f"{layout.summary}. {source}")
        rows = itertools.islice(_rows(layout, "", 0, bool(values)), _MAX_ROWS)
        self.table.set_rows(r._replace(value=values.get(r.name)) for r in rows)

    def _open_definition(self) -> None:
        if layout := self._layout():
            self.session.open_place(layout.place)

    def _use_in_accuracy(self) -> None:
        from opscope.accuracy import Tiling

        if layout := self._layout():
            values = decode_tiling(layout, self._data).values
            fields = {
                v.name: v.value
                for v in values
                if isinstance(v.value, int) and v.value > 0
            }
            source = f"{layout.name} from {self._data_name}"
            tiling = Tiling.from_fields(fields, source)
            if tiling.tile or tiling.cores or tiling.block:
                self.session.services.nav.use_tiling(tiling)
            else:
                self.session.services.tell(
                    f"No field of {source} is named like a tile size or a core count. "
                    "Enter them beside the heatmaps, under Grid.",
                    "error",
                )


def _rows(
    layout: StructLayout, prefix: str, base: int, each_element: bool
) -> Iterator[_Row]:
    for member in layout.members:
        element, name = member.element, prefix + member.name
        offset = None if member.offset is None else base + member.offset
        if offset is not None and member.padding_before:
            yield _Row(
                _PADDING, "", offset - member.padding_before, member.padding_before
            )
        if (
            offset is None
            or not element
            or not element.size
            or (member.count and not each_element)
        ):
            length = "" if member.count is None else f"[{member.count}]"
            yield _Row(name + length, member.type_name, offset, member.size)
            continue
        for index in range(1 if member.count is None else member.count):
            item = name if member.count is None else f"{name}[{index}]"
            start = offset + index * element.size
            yield _Row(item, member.type_name, start, element.size)
            if isinstance(element, StructLayout):
                yield from _rows(element, f"{item}.", start, each_element)
    if layout.size and layout.size > layout.data_size:
        yield _Row(
            _PADDING, "", base + layout.data_size, layout.size - layout.data_size
        )
