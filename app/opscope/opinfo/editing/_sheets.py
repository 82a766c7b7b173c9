"""The form's four tables, as data: what each cell shows, and which edit changes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from opscope.opinfo.editing._assist import explain_key
from opscope.opinfo.ini import (
    ATTR_PREFIX,
    COLUMN_FIELDS,
    SCOPES,
    Edits,
    IniSection,
    edits,
    find_key,
    read_op,
)

Change = Callable[[IniSection], Edits]


@dataclass(frozen=True)
class Cell:
    """`span` is its place in `line`. `edit` is None where nothing can be typed."""

    text: str
    help: str = ""
    line: int | None = None
    span: tuple[int, int] | None = None
    choices: tuple[str, ...] = ()
    edit: Callable[[IniSection, str], Edits] | None = None


@dataclass(frozen=True)
class SheetCommand:
    """`change` is given the current row and column, if it `needs_cell`."""

    title: str
    help: str
    change: Callable[[IniSection, int, int], Edits]
    needs_cell: bool = False


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[str] = ()
    columns: Sequence[str] = ()
    cell: Callable[[int, int], Cell] = lambda row, column: Cell("")
    commands: Sequence[SheetCommand] = ()
    empty: str = ""


def variants_sheet(section: IniSection) -> Sheet:
    """Ports by variants."""
    if section.is_aicpu:
        return Sheet(empty="An AI CPU op has no variants. Its dtypes are under Ports.")
    keys = [
        (group, field)
        for group in section.ports
        for field in COLUMN_FIELDS
        if field in ("dtype", "format") or field in section.groups[group]
    ]
    entries = [section.groups[group].get(field) for group, field in keys]
    spans = [list(entry.item_spans()) if entry else [] for entry in entries]

    def cell(row: int, column: int) -> Cell:
        key, entry = ".".join(keys[row]), entries[row]
        span = spans[row][column] if column < len(spans[row]) else None
        return Cell(
            entry.text[slice(*span)] if entry and span else "",
            explain_key(key, aicpu=False),
            entry.line if entry else None,
            span,
            SCOPES["port"][keys[row][1]].values,
            lambda current, value: edits.set_cell(current, key, column, value),
        )

    width = edits.column_count(section)
    return Sheet(
        [_row_title(section, group, field) for group, field in keys if width],
        [f"Variant {index}" for index in range(width)],
        cell,
        [
            SheetCommand(
                "Add", "Add a variant to every port", lambda s, *_: edits.add_column(s)
            ),
            SheetCommand(
                "Duplicate",
                "Copy this variant, in every port",
                lambda s, _, column: edits.duplicate_column(s, column),
                needs_cell=True,
            ),
            SheetCommand(
                "Remove",
                "Remove this variant from every port",
                lambda s, _, column: edits.remove_columns(s, {column}),
                needs_cell=True,
            ),
        ],
        "No port lists its dtypes: the op chooses them at run time, or has none yet.",
    )


def ports_sheet(section: IniSection) -> Sheet:
    groups = section.ports
    known = SCOPES["cpu_port" if section.is_aicpu else "port"]
    present = dict.fromkeys(field for g in groups for field in section.groups[g])
    fields = [
        f for f in {**known, **present} if f not in COLUMN_FIELDS or section.is_aicpu
    ]
    fields.sort(
        key=lambda field: (field not in ("name", "paramType"), field not in present)
    )

    def cell(row: int, column: int) -> Cell:
        key = f"{groups[row]}.{fields[column]}"
        spec = known.get(fields[column])
        if spec and spec.only not in groups[row] and not section.get(key):
            return Cell("", f"{spec.name} applies only to an {spec.only}.")
        return _value_cell(section, key)

    return Sheet(
        groups,
        fields,
        cell,
        [
            SheetCommand("Add input", "", lambda s, *_: edits.add_port(s, "input")),
            SheetCommand("Add output", "", lambda s, *_: edits.add_port(s, "output")),
            SheetCommand(
                "Remove",
                "Remove this port, and renumber the later ones",
                lambda s, row, _: edits.remove_port(s, groups[row]),
                needs_cell=True,
            ),
        ],
        "This op has no inputs or outputs.",
    )


def attributes_sheet(section: IniSection) -> Sheet:
    names = [attr.name for attr in read_op(section).attrs]
    fields = ["name", "type", "paramType", "defaultValue", "value"]
    listed = section.get("attr.list")

    def cell(row: int, column: int) -> Cell:
        name = names[row]
        if column:
            group = ATTR_PREFIX + name if listed else f"attr.{name}"
            return _value_cell(section, f"{group}.{fields[column]}")
        if listed is None:
            return Cell(name)
        return Cell(
            name,
            explain_key(listed.key, aicpu=False),
            listed.line,
            list(listed.item_spans())[listed.items.index(name)],
            edit=lambda current, new: edits.rename_attribute(current, name, new),
        )

    commands = [
        SheetCommand("Add", "Add an attribute", lambda s, *_: edits.add_attribute(s)),
        SheetCommand(
            "Remove",
            "Remove this attribute",
            lambda s, row, _: edits.remove_attribute(s, names[row]),
            needs_cell=True,
        ),
    ]
    return Sheet(
        [str(index) for index in range(len(names))],
        fields,
        cell,
        () if section.is_aicpu else commands,
        "This op has no attributes.",
    )


def flags_sheet(section: IniSection) -> Sheet:
    """The op's type, every known key of the op itself, then its unknown ones."""
    known = SCOPES["cpu" if section.is_aicpu else "op"]
    keys = [key for key in {**known, **read_op(section).settings} if key != "attr.list"]

    def cell(row: int, column: int) -> Cell:
        if row == 0:
            meaning = "The name that graphs and the OpDef use."
            if column:
                return Cell(meaning, meaning)
            return Cell(section.name, meaning, section.line, edit=edits.rename_op)
        if column == 0:
            return _value_cell(section, keys[row - 1])
        spec = known.get(keys[row - 1])
        meaning = spec.help if spec else "Not a known key."
        return Cell(meaning, meaning)

    return Sheet(["op type", *keys], ["value", "meaning"], cell)


def _value_cell(section: IniSection, key: str) -> Cell:
    """Clearing it removes the key."""
    entry, spec = section.get(key), find_key(key, section.is_aicpu)
    return Cell(
        entry.value if entry else "",
        explain_key(key, aicpu=section.is_aicpu),
        entry.line if entry else None,
        choices=spec.values if spec else (),
        edit=lambda current, value: edits.set_value(current, key, value or None),
    )


def _row_title(section: IniSection, group: str, field: str) -> str:
    side = "in" if "input" in group else "out"
    short = field.replace("unknownshape_format", "dyn. format")
    return f"{side} {section.value(f'{group}.name') or group} · {short}"
