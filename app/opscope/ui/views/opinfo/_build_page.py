"""What the build sees of one op, for one variant and SoC."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QSpinBox, QWidget

from opscope.base import Task, read_text
from opscope.opinfo import (
    IniSection,
    Op,
    effective_options,
    find_options_file,
    is_options_file,
    replay_mode,
    view_build,
)
from opscope.socs import SHORT_SOCS, Soc
from opscope.ui.views import TextView
from opscope.ui.widgets import Column, Table, column, explain, label, row, tooltip

_REPLAY_HELP = (
    "The ops that the build is told to replay in this way, separated by ;. The .ini "
    "has no key for this. Batch wins."
)


@dataclass(frozen=True)
class Fact:
    """`line` is in `path`, or else in the op's own .ini lines."""

    kind: str
    value: str
    origin: str = ""
    line: int | None = None
    path: Path | None = None
    colour: str | None = None


@dataclass(frozen=True)
class _Request:
    section: IniSection
    variant: int
    soc: Soc
    batch: str
    iterate: str
    near: Path
    open_options: dict[Path, str]  # the texts in editors, which may be unsaved


class BuildPage(QWidget):
    """Signal: `line_requested(line)`, for a line of the op's .ini text."""

    line_requested = Signal(int)

    def __init__(self, owner: TextView) -> None:
        super().__init__()
        self._owner = owner
        self._section: IniSection | None = None
        self.soc, self.variant = QComboBox(), QSpinBox()
        self.soc.addItems(list(SHORT_SOCS))
        self.batch = QLineEdit(placeholderText="batch ops")
        self.iterate = QLineEdit(placeholderText="iterator ops")
        for widget, name, tip in (
            (self.soc, "SoC", explain("SoC")),
            (self.variant, "Variant", explain("variant")),
            (self.batch, "Ops with batch replay", tooltip(_REPLAY_HELP)),
            (self.iterate, "Ops with iterator replay", tooltip(_REPLAY_HELP)),
        ):
            widget.setAccessibleName(name)
            widget.setToolTip(tip)
        self.table: Table[Fact] = Table(
            [
                Column("Kind", lambda fact: fact.kind),
                Column(
                    "Value", lambda f: f.value, colour=lambda f: f.colour, stretch=True
                ),
                Column(
                    "From",
                    lambda f: f.origin,
                    colour=lambda f: "muted",
                    tip=_origin_tip,
                ),
            ],
            filterable=False,
        )
        choices = row(
            label("SoC"), self.soc, label("Variant"), self.variant, None, margin=4
        )
        replay = row(label("Replay"), self.batch, self.iterate, margin=4)
        self.setLayout(column(choices, self.table, replay, spacing=0))
        self.soc.currentIndexChanged.connect(self._refresh)
        self.variant.valueChanged.connect(self._refresh)
        self.batch.textChanged.connect(self._refresh)
        self.iterate.textChanged.connect(self._refresh)
        self.table.activated.connect(self._on_activated)
        owner.services.files.edited.connect(self._on_text_edited)

    def show_section(self, section: IniSection, variant_count: int) -> None:
        self._section = section
        self.variant.setMaximum(max(variant_count - 1, 0))
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self._section is None or not self.isVisible():
            return
        services = self._owner.services
        request = _Request(
            self._section,
            self.variant.value(),
            SHORT_SOCS[self.soc.currentText()],
            self.batch.text(),
            self.iterate.text(),
            self._owner.path,
            {
                path: file.file_text()
                for path, file in services.files.by_path.items()
                if is_options_file(path)
            },
        )
        services.jobs.start(
            "List what the build sees",
            functools.partial(_facts, request),
            owner=self._owner,
            key="build",
            on_done=self.table.set_rows,
            quiet=True,
        )

    def _on_text_edited(self, path: Path) -> None:
        if is_options_file(path):
            self._refresh()

    def _on_activated(self, fact: Fact) -> None:
        if fact.path:
            self._owner.services.nav.open_source(fact.path, fact.line)
        elif fact.line:
            self.line_requested.emit(fact.line)


def _origin_tip(fact: Fact) -> str:
    place = f"{fact.path}:{fact.line}" if fact.path else fact.origin
    return f"{place} (Enter or a double click goes there)" if fact.line else place


def _facts(request: _Request, task: Task) -> list[Fact]:
    view = view_build(request.section)
    facts = []
    if request.section.has_tbe_keys:
        note = "this looks like a TBE op; shown as if it were Ascend C"
        facts.append(Fact("note", note, colour="muted"))
    if view.failure:
        facts.append(Fact("no binary", view.failure, colour="warning"))
    if (op := view.op) is None:
        return facts
    if op.name != request.section.name:
        facts.append(Fact("op type", op.name, "misread", op.line, colour="error"))
    if request.variant < op.variant_count:
        facts += _defines(op, request.variant)
    facts += _options(request, op.name)
    for binary in view.binaries:
        variants = (binary.variant, *binary.shared_by)
        origin = f"variant {', '.join(map(str, variants[:8]))}" + "…" * (
            len(variants) > 8
        )
        colour = "accent" if request.variant in variants else None
        facts.append(Fact("binary", binary.name, origin, colour=colour))
    return [
        *facts,
        Fact("replay", replay_mode(op.name, request.batch, request.iterate)),
    ]


def _defines(op: Op, variant: int) -> Iterator[Fact]:
    ports = [port for port in op.ports if variant < len(port.dtypes) or port.is_virtual]
    owners = (port for port in ports for _ in ("DTYPE", "ORIG_DTYPE", "FORMAT"))
    for port, (name, value) in zip(owners, op.defines(variant).items(), strict=False):
        may_lack = port.param_type == "optional" and not port.is_virtual
        origin = port.name + ", if given" * may_lack
        yield Fact("define", f"-D{name}={value}", origin, port.line)


def _options(request: _Request, op_type: str) -> Iterator[Fact]:
    path = find_options_file(request.near)
    if path is None:
        yield Fact("option", "no custom_compile_options.ini found", colour="muted")
        return
    text = request.open_options.get(path.resolve())
    text = read_text(path, verbatim=True) if text is None else text
    options = effective_options(text, path, op_type, request.soc)
    for option in options:
        yield Fact("option", option.text, f"line {option.line}", option.line, path)
    if not options:
        yield Fact("option", "none for this op and SoC", "", 1, path, "muted")
