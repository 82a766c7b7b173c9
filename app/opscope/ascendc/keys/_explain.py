"""What a key from a log means; and if it is not built, why not, and what is near."""

import heapq
import operator
from collections.abc import Mapping
from dataclasses import dataclass

from opscope.ascendc.keys._key_set import KeySet, TilingKey
from opscope.ascendc.keys._template import Template, TemplateField
from opscope.base import InputError
from opscope.cpp import SourceLine

_NEAREST = 3


@dataclass(frozen=True)
class FieldValue:
    """`value` is None where the key's bits stand for no declared value."""

    field: TemplateField
    code: int
    value: int | None

    @property
    def label(self) -> str:
        return "invalid" if self.value is None else self.field.label(self.value)


@dataclass(frozen=True)
class Neighbour:
    key: TilingKey
    difference: str


@dataclass(frozen=True)
class KeyExplanation:
    value: int
    key: TilingKey | None
    fields: tuple[FieldValue, ...]
    reason: str = ""  # why it is not built
    place: SourceLine | None = None
    nearest: tuple[Neighbour, ...] = ()


def encode_key(keyset: KeySet, chosen: Mapping[str, str]) -> int:
    """The key of a value for each template field, given as a number or by its name."""
    if not (template := keyset.template):
        raise InputError("this kernel has no template keys, so they have no fields")
    names = [field.name for field in template.fields]
    if set(chosen) != set(names):
        raise InputError(f"give one value for each of {', '.join(names)}")
    values = []
    for field in template.fields:
        text = chosen[field.name].removeprefix("C_")
        matches = (v for v in field.values if text in (str(v), field.label(v)))
        if (value := next(matches, None)) is None:
            known = ", ".join(map(field.label, field.values[:20]))
            raise InputError(
                f"{field.name} cannot be {text}; it is declared with {known}"
            )
        values.append(value)
    return template.encode(values)


def decode_fields(keyset: KeySet, value: int) -> tuple[FieldValue, ...]:
    fields = keyset.template.fields if keyset.template else ()
    if (key := keyset.find(value)) and key.values:
        pairs = zip(fields, key.values, strict=True)
        return tuple(FieldValue(field, field.codes[v], v) for field, v in pairs)
    return tuple(FieldValue(f, f.code_in(value), f.value_in(value)) for f in fields)


def explain_key(keyset: KeySet, value: int) -> KeyExplanation:
    key, template = keyset.find(value), keyset.template
    fields = decode_fields(keyset, value)
    if key:
        return KeyExplanation(value, key, fields, place=key.place)
    reason, place = "no TILING_KEY_IS names it for this SoC and variant", None
    if template:
        reason, place = _why_not_selected(keyset, template, value, fields)
    elif not keyset.files and not keyset.entries:
        reason = "it has no entry in these files"
    if absence := keyset.unbuilt or keyset.absent.get(value):
        reason, place = absence
    nearest = (
        _nearest_by_fields(keyset, fields) if template else _nearest(keyset, value)
    )
    return KeyExplanation(value, None, fields, reason, place, nearest)


def _why_not_selected(
    keyset: KeySet, template: Template, value: int, fields: tuple[FieldValue, ...]
) -> tuple[str, SourceLine | None]:
    if value >> template.bits:
        used = value.bit_length()
        return f"it has {used} bits, but the template declares {template.bits}", None
    for decoded in fields:
        if decoded.value is None:
            field = decoded.field
            what = "index" if field.kind == "UINT" else "value"
            reason = f"{field.name} holds {what} {decoded.code}, which is not declared"
            return reason, field.place
    unmet = [
        [
            f
            for f, values in zip(fields, group.values, strict=True)
            if f.value not in values
        ]
        for group in template.selections
    ]
    index = min(range(len(unmet)), key=lambda i: len(unmet[i]))
    group = template.selections[index]
    if not unmet[index]:
        why = keyset.dropped_selections.get(index, "CANN rejects the template")
        return f"a group selects it, but {why}", group.place
    lacking = " and ".join(f"{f.field.name} = {f.label}" for f in unmet[index])
    return (
        f"no group selects these values; the closest one lacks {lacking}",
        group.place,
    )


def _nearest_by_fields(
    keyset: KeySet, fields: tuple[FieldValue, ...]
) -> tuple[Neighbour, ...]:
    wanted = [decoded.value for decoded in fields]

    def distance(key: TilingKey) -> int:
        return sum(map(operator.ne, key.values, wanted))

    def difference(key: TilingKey) -> str:
        changes = [
            f"{decoded.field.name} = {decoded.field.label(value)}"
            for decoded, value in zip(fields, key.values, strict=False)
            if value != decoded.value
        ]
        return ", ".join(changes) or "without the higher bits"

    keys = heapq.nsmallest(_NEAREST, keyset.keys, key=distance)
    return tuple(Neighbour(key, difference(key)) for key in keys)


def _nearest(keyset: KeySet, value: int) -> tuple[Neighbour, ...]:
    index = keyset.position(value)
    around = keyset.keys[max(index - _NEAREST, 0) : index + _NEAREST]
    keys = sorted(around, key=lambda key: abs(key.value - value))[:_NEAREST]
    return tuple(Neighbour(key, f"{key.value - value:+}") for key in keys)
