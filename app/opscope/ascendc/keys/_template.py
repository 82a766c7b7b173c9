"""Template keys: the declared fields, and the groups that select values for them."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from opscope.ascendc._kernel_types import KERNEL_TYPES
from opscope.base import InputError, Problem
from opscope.cpp import ExpandedLine, SourceLine, constant_value
from opscope.socs import DATA_TYPES, FORMATS

MAX_KEYS = 500_000
KEY_BITS = 64
INPUT_BIAS, OUTPUT_BIAS = 100_000_000, 900_000_000

_RANGE, _LIST, _MIX = 0, 1, 2
_ITEM = re.compile(
    r"@@\s*\{|@@\s*ASCENDC_TPL_(DTYPE|DATATYPE|FORMAT|UINT|BOOL|SHARED_KERNEL_TYPE"
    r"|TILING_STRUCT|KERNEL_TYPE|DETERMINISTIC)_(?:DECL|SEL)_?([^@]*)@@\s*=\s*\{([^{}@]*)"
)
_VALUE_NAMES = {
    "DATATYPE": {number: name for name, number in DATA_TYPES.items()},
    "DATAFORMAT": {number: name for name, number in FORMATS.items()},
    "SHARED_KERNEL_TYPE": {kind.number: kind.short_name for kind in KERNEL_TYPES},
}
# CANN's template reader knows only some of the dtypes by name.
_CONSTANTS = FORMATS | {
    name: number
    for name, number in DATA_TYPES.items()
    if number in (*range(13), 16, 27, 29, 30, 31, 33, 34, 35, 36, 40, 41)
}


class Rejected(Exception):
    """CANN's template reader would stop here."""

    def __init__(self, place: SourceLine, rule: str, message: str) -> None:
        self.problem = place.problem("error", rule, message)


@dataclass(frozen=True)
class TemplateField:
    """`kind` is the macro's, but DATAFORMAT for a FORMAT of CANN's own formats."""

    name: str
    kind: str
    offset: int
    bits: int
    values: tuple[int, ...]
    place: SourceLine
    binding: int | None = None  # ASCENDC_TPL_INPUT(i) or ASCENDC_TPL_OUTPUT(i)
    macros: Mapping[int, str] = dataclasses.field(default_factory=dict)  # by value

    @cached_property
    def codes(self) -> dict[int, int]:
        """What the key stores for each value: for a UINT, its index."""
        indexed = self.kind == "UINT"
        return {value: i if indexed else value for i, value in enumerate(self.values)}

    @property
    def bit_range(self) -> str:
        top = self.offset + self.bits - 1
        return f"{top}..{self.offset}" if self.bits > 1 else str(top)

    def code_in(self, key: int) -> int:
        return key >> self.offset & ((1 << self.bits) - 1)

    def value_in(self, key: int) -> int | None:
        code = self.code_in(key)
        if self.kind == "UINT":
            return self.values[code] if code < len(self.values) else None
        return code if code in self.codes else None

    def label(self, value: int) -> str:
        """CANN's name for the value, or the macro that it was declared by."""
        return _VALUE_NAMES.get(self.kind, self.macros).get(value) or str(value)


@dataclass(frozen=True)
class Selection:
    """One ``ASCENDC_TPL_ARGS_SEL``: the keys are the cross product of `values`."""

    values: tuple[tuple[int, ...], ...]  # in the order of the fields
    kernel_type: int | None
    tiling_struct: str | None
    deterministic: bool | None
    place: SourceLine


@dataclass(frozen=True)
class Template:
    fields: tuple[TemplateField, ...]
    selections: tuple[Selection, ...]

    @property
    def bits(self) -> int:
        return sum(field.bits for field in self.fields)

    def encode(self, values: Sequence[int]) -> int:
        key = offset = 0
        for field, value in zip(self.fields, values, strict=True):
            code = field.codes[value]
            key |= code << offset
            # CANN lets 256 into 8 bits, and then pushes the later fields up by one.
            offset += max(field.bits, code.bit_length())
        return key


class _Item(NamedTuple):
    kind: str  # empty where a group starts
    name: str
    text: str
    place: SourceLine
    line: ExpandedLine
    start: int  # of `text` in `line`


def read_template(
    declaration: ExpandedLine, selection: ExpandedLine, notes: list[Problem]
) -> Template:
    """Raises `Rejected`; what CANN misreads but accepts is added to `notes`."""
    fields: dict[str, TemplateField] = {}
    for item in _items(declaration):
        if item.name in fields:
            raise Rejected(
                item.place, "template-field", f"{item.name} is declared twice"
            )
        if item.kind:
            offset = sum(field.bits for field in fields.values())
            fields[item.name] = _declared_field(item, offset, notes)
    if not fields:
        raise Rejected(declaration.place_of(), "template-field", "no field is declared")
    groups: list[tuple[SourceLine, list[_Item]]] = []
    for item in _items(selection):
        if not item.kind or not groups:
            groups.append((item.place, []))
        if item.kind:
            groups[-1][1].append(item)
    selections = [_selection(fields, *group, notes) for group in groups if group[1]]
    if not selections:
        raise Rejected(
            selection.place_of(), "no-keys", "ASCENDC_TPL_SEL selects no key"
        )
    return Template(tuple(fields.values()), tuple(selections))


def _items(line: ExpandedLine) -> Iterator[_Item]:
    for match in _ITEM.finditer(line.text):
        kind, name, text = match.groups("")
        yield _Item(
            kind,
            name.replace(" ", ""),
            text,
            line.place_of(match.start()),
            line,
            match.start(3),
        )


def _declared_field(item: _Item, offset: int, notes: list[Problem]) -> TemplateField:
    kind, numbers = _read_numbers(item, notes)
    bits = 1 if kind == "BOOL" else 8
    if kind == "UINT":
        bits = numbers[0] if numbers else 0
        if not 0 < bits <= KEY_BITS:
            raise _bad(item, f"has a width of {bits} bits")
        numbers = _expand_uint(item, numbers[1:])
    bindings = [n for n in numbers if n >= INPUT_BIAS and kind.startswith("DATA")]
    values = _checked(item, [n for n in numbers if n not in bindings])
    if kind == "UINT" and len(values) > 1 << bits:
        raise _bad(item, f"has {len(values)} values, but {bits} bits hold {1 << bits}")
    if kind != "UINT" and max(values) >= 256:
        if max(values) > 256:
            raise _bad(item, f"has the value {max(values)}, which needs over 8 bits")
        message = f"{item.name}: 256 needs 9 bits, so CANN shifts the later fields"
        notes.append(item.place.problem("warning", "template-misread", message))
    if offset + bits > KEY_BITS:
        raise Rejected(
            item.place,
            "template-width",
            f"{item.name} ends at bit {offset + bits}, but a key has {KEY_BITS}",
        )
    binding = bindings[0] if bindings else None
    return TemplateField(
        item.name, kind, offset, bits, values, item.place, binding, _macro_names(item)
    )


def _macro_names(item: _Item) -> dict[int, str]:
    """The macros that each stand for one of the values, such as ``MODE_FAST``."""
    numbers = list(re.finditer(r"\b[0-9]{1,40}", item.text))
    named = [
        (int(number.group()), item.line.spellings.get(item.start + number.start(), ""))
        for number in (numbers[2:] if item.kind == "UINT" else numbers)
    ]
    uses = Counter(name for _, name in named)
    return {
        value: name
        for value, name in named
        if uses[name] == 1
        and item.kind != "BOOL"
        and not name.startswith("ASCENDC_TPL")
    }


def _selection(
    fields: dict[str, TemplateField],
    place: SourceLine,
    items: list[_Item],
    notes: list[Problem],
) -> Selection:
    chosen: dict[str, tuple[int, ...]] = {}
    kernel_type = struct = deterministic = None
    for item in items:
        if item.kind == "TILING_STRUCT":
            struct = item.name
        elif item.kind == "DETERMINISTIC":
            words = re.findall(r"\w+", item.text)
            if len(words) != 1 or words[0] not in ("0", "1", "false", "true"):
                raise _bad(item, "takes exactly one of true, false, 1 and 0")
            deterministic = words[0] in ("1", "true")
        elif item.kind == "KERNEL_TYPE":
            kernel_type = _checked(item, _read_numbers(item, notes)[1])[0]
        elif item.name in chosen:
            raise _bad(item, "is selected twice in one group")
        else:
            chosen[item.name] = _selected_values(fields.get(item.name), item, notes)
    if omitted := [name for name in fields if name not in chosen]:
        message = f"this group selects no value for {', '.join(omitted)}"
        raise Rejected(place, "template-selection", message)
    if kernel_type is not None and any(i.kind == "SHARED_KERNEL_TYPE" for i in items):
        message = "a group cannot have both KERNEL_TYPE_SEL and SHARED_KERNEL_TYPE_SEL"
        raise Rejected(place, "template-selection", message)
    values = tuple(chosen[name] for name in fields)
    return Selection(values, kernel_type, struct, deterministic, place)


def _selected_values(
    field: TemplateField | None, item: _Item, notes: list[Problem]
) -> tuple[int, ...]:
    if not field:
        raise _bad(item, "is not declared in ASCENDC_TPL_ARGS_DECL")
    kind, numbers = _read_numbers(item, notes)
    if kind != field.kind:
        raise _bad(item, f"is declared as {field.kind} but selected as {kind}")
    values = _checked(item, _expand_uint(item, numbers) if kind == "UINT" else numbers)
    if extra := [field.label(value) for value in values if value not in field.codes]:
        raise _bad(item, f"is not declared with {', '.join(extra[:8])}")
    return values


def _bad(item: _Item, what: str) -> Rejected:
    name = item.name or f"ASCENDC_TPL_{item.kind}_SEL"
    return Rejected(item.place, "template-field", f"{name} {what}")


def _checked(item: _Item, values: list[int]) -> tuple[int, ...]:
    if not values:
        hint = ": write 0 and 1" if re.search("true|false", item.text) else ""
        raise _bad(item, f"has no value that CANN can read{hint}")
    if len(set(values)) < len(values):
        raise _bad(item, f"lists {Counter(values).most_common(1)[0][0]} twice")
    if item.kind == "BOOL" and max(values) > 1:
        raise _bad(item, f"is a BOOL, but has the value {max(values)}")
    return tuple(values)


def _read_numbers(item: _Item, notes: list[Problem]) -> tuple[str, list[int]]:
    """CANN takes every run of digits, except in lists of its own dtypes and formats."""
    words = [word for part in item.text.split(",") if (word := part.strip())]
    runs = _digit_runs(item.text)
    if item.kind in ("DATATYPE", "FORMAT"):
        read = [_native_value(word) for word in words]
        known = [value for value in read if value is not None]
        if item.kind == "DATATYPE" or known != runs:
            for word in (
                w for w, value in zip(words, read, strict=True) if value is None
            ):
                message = f"{item.name}: CANN does not know {word} here, and drops it"
                notes.append(item.place.problem("warning", "template-misread", message))
            return item.kind.replace("FORMAT", "DATAFORMAT"), known
    for word in words:
        if not word.isdigit() and _digit_runs(word) != [constant_value(word)]:
            taken = ", ".join(map(str, _digit_runs(word))) or "nothing"
            message = (
                f"{item.name}: CANN reads {word} as {taken}; write decimal numbers"
            )
            notes.append(item.place.problem("warning", "template-misread", message))
    return item.kind, runs


def _digit_runs(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]{1,40}", text)]


def _native_value(word: str) -> int | None:
    name = word.split("::")[-1].strip().removeprefix("C_")
    value = _CONSTANTS.get(name, constant_value(word))
    return None if value is None or value < 0 else value


def _expand_uint(item: _Item, numbers: list[int]) -> list[int]:
    if len(numbers) < 2:
        raise _bad(item, "needs a mode and at least one value that CANN can read")
    mode, *rest = numbers
    if mode == _LIST:
        return rest
    if mode not in (_RANGE, _MIX):
        raise _bad(item, f"has mode {mode}: use ASCENDC_TPL_UI_RANGE, _LIST or _MIX")
    count, *rest = rest
    if len(rest) < 2 * count:
        raise _bad(item, f"announces {count} ranges, but gives {len(rest)} bounds")
    values: list[int] = []
    for low, high in zip(rest[: 2 * count : 2], rest[1::2], strict=False):
        if len(values) + high - low >= MAX_KEYS:
            message = f"{item.name} has more values than the limit of {MAX_KEYS:,}"
            raise InputError(message, *item.place)
        values += range(low, high + 1)
    return values + rest[2 * count :] if mode == _MIX else values
