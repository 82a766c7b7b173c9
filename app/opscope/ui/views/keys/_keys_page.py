"""The table of all keys, under the decoder."""

from collections.abc import Iterator

from PySide6.QtWidgets import QLineEdit, QSizePolicy

from opscope.ascendc import TemplateField, TilingKey, filter_keys
from opscope.ui.views.keys._code_bar import CodeBar
from opscope.ui.views.keys._decoder import Decoder
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection, yes_or_no
from opscope.ui.views.keys._key_table import KERNEL_TYPE, KEY, KeyTable
from opscope.ui.widgets import Column, Debounce, column, label, row, tooltip


class KeysPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self.decoder = Decoder(session)
        self.table = KeyTable(session, [KEY])
        self.code_bar = CodeBar(session)
        self.table.clicked.connect(self.code_bar.pick)
        self.filter = QLineEdit(clearButtonEnabled=True)
        self.filter.setAccessibleName("Filter the keys")
        self.count = label(role="muted")
        self.setLayout(
            column(
                self.decoder,
                self.code_bar,
                row(self.filter, self.count),
                self.table,
                margin=6,
            )
        )
        self.decoder.setSizePolicy(
            QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum
        )
        self.decoder.found.connect(self._on_decoded)
        self.decoder.found.connect(self.code_bar.pick)
        self.filter.textChanged.connect(Debounce(self, 150, self.apply_filter).poke)

    def show_report(self) -> None:
        keyset = self.session.keyset
        example = "a type or a struct"
        if keyset.template:
            field = keyset.template.fields[0]
            example = (
                f"a type, or a field as in {field.name}={field.label(field.values[0])}"
            )
        self.filter.setPlaceholderText(f"Filter by digits, {example}")
        self.table.empty = "No keys." if self.session.report else "Reading the kernel…"
        self.decoder.reset()
        self.table.set_columns(list(self._columns()))
        self.apply_filter()

    def show_survey(self) -> None:
        self.apply_filter()  # host structs are known now

    def show_key(self) -> None:
        if self.session.key:
            self.decoder.show_key(self.session.key)
        self.table.follow()

    def _on_decoded(self, key: TilingKey) -> None:
        if self.filter.text() and self.table.current() is not key:
            self.filter.clear()  # it hides the key
            self.apply_filter()
            self.table.follow()

    def apply_filter(self) -> None:
        keyset = self.session.keyset
        keys, total = filter_keys(keyset, self.filter.text()), len(keyset.keys)
        self.table.set_rows(keys)
        part = f"{len(keys):,} of " if len(keys) < total else ""
        count = f"{part}{total:,} key{'s' * (total != 1)}"
        self.count.setText(count * bool(self.session.report))

    def _columns(self) -> Iterator[Column[TilingKey]]:
        keyset = self.session.keyset
        yield from (KEY, KERNEL_TYPE)
        for index, field in enumerate(
            keyset.template.fields if keyset.template else ()
        ):
            yield _field_column(index, field)
        yield Column("Tiling struct", self.session.struct_name)
        if any(key.deterministic is not None for key in keyset.keys):
            yield Column("Deterministic", lambda key: yes_or_no(key.deterministic))
        if any(key.leader is not None for key in keyset.keys):
            meaning = tooltip("The key in whose object this one is compiled.")
            yield Column("Built with", lambda key: key.leader, help=meaning)
        if any(key.place for key in keyset.keys):
            yield Column(
                "Source",
                lambda key: key.place,
                text=lambda key: str(key.place or ""),
                colour=lambda _: "accent",
                help=tooltip("Double-click a key, or press Enter, to open its line."),
            )


def _field_column(index: int, field: TemplateField) -> Column[TilingKey]:
    return Column(
        field.name,
        lambda key: key.values[index] if key.values else None,
        text=lambda key: field.label(key.values[index]) if key.values else "",
        help=tooltip(
            f"{field.kind} field in bits {field.bit_range}, from {field.place}"
        ),
    )
