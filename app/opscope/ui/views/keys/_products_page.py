"""Built JSON files and objects, and how they compare with the source."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from opscope.ascendc import CheckedProduct
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection
from opscope.ui.widgets import Column, Table, column


class _Fact(NamedTuple):
    part: str
    name: str
    value: str
    icon: str | None = None


class ProductsPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self.products: Table[CheckedProduct] = Table(
            [
                Column("Check", lambda p: p.verdict, icon=_icon),
                Column("Keys", lambda p: p.product and len(p.product.keyset.keys)),
                Column("Variant", _variant),
                Column("Product", lambda p: p.path.stem, tip=lambda p: str(p.path)),
            ],
            filterable=False,
            empty="No built kernel was found in build_out, build or kernel_meta. Press "
            "Build, or open a built .json or .o.",
        )
        self.facts: Table[_Fact] = Table(
            [
                Column("In", lambda f: f.part, icon=lambda f: f.icon),
                Column("Item", lambda f: f.name),
                Column("Value", lambda f: f.value, stretch=True),
            ]
        )
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.products)
        splitter.addWidget(self.facts)
        splitter.setSizes([320, 680])
        self.setLayout(column(splitter, margin=6))
        self.products.selected.connect(self._on_selected)

    def show_survey(self) -> None:
        products = self.session.survey.products if self.session.survey else ()
        self.products.set_rows(products)
        if self.session.surveying:
            self.products.view.empty_text = "Looking for built kernels…"
        self.facts.setVisible(bool(products))
        if products:
            self.products.select(products[0])

    def _on_selected(self, checked: CheckedProduct) -> None:
        self.facts.set_rows(_facts(checked))


def _icon(checked: CheckedProduct) -> str:
    if any(problem.severity != "note" for problem in checked.problems):
        return "warning"
    return "ok" if checked.compared == "text" else "note"


def _variant(checked: CheckedProduct) -> str:
    if not (product := checked.product):
        return ""
    parts = [product.soc.short_name] if product.soc else []
    return ": ".join(parts + ([product.variant.label] if product.variant else []))


def _facts(checked: CheckedProduct) -> Iterator[_Fact]:
    for problem in checked.problems:
        yield _Fact("check", problem.severity, problem.message, problem.severity)
    if not (product := checked.product):
        return
    if built := product.object:
        yield from (
            _Fact("object", record.name, record.value) for record in built.records
        )
        for entry in built.entries:
            part = f"entry {entry.symbol.removeprefix(checked.path.stem).lstrip('_')}"
            yield _Fact(part, "symbol", f"{entry.symbol} ({entry.code_bytes:,} bytes)")
            yield from (
                _Fact(part, record.name, record.value) for record in entry.records
            )
            for index, argument in enumerate(entry.arguments):
                size = (
                    "size unknown"
                    if argument.size is None
                    else f"{argument.size:,} bytes"
                )
                shape = f", shape {list(argument.shape)}" if argument.shape else ""
                text = f"{argument.role}, {argument.pointer}, {size}{shape}"
                yield _Fact(part, f"argument {index}", text)
    for name, value in product.fields.items():
        items = (
            value.items()
            if isinstance(value, dict)
            else enumerate(value)
            if name == "kernelList"
            else ()
        )
        named = [(f"{name}.{inner}", item) for inner, item in items] or [(name, value)]
        for title, item in named:
            text = (
                item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
            )
            yield _Fact("JSON", title, text)
