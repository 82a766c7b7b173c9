"""The build options that keep only some keys."""

import dataclasses
import re
from collections.abc import Callable, Sequence

from opscope.ascendc._cmake import SELECTING_OPTIONS
from opscope.ascendc.keys._key_set import Absence, KeySet, TilingKey
from opscope.ascendc.keys._template import TemplateField
from opscope.cpp import SourceLine
from opscope.opinfo import C_TYPES, CustomOption, enum_dtype

_RANGE = re.compile(r"(?<![^,; ])(\d{1,20})(?:-(\d{1,20}))?(?![^,; ])")

_Test = Callable[[TilingKey], bool]


def select_keys(keyset: KeySet, options: Sequence[CustomOption]) -> KeySet:
    for flag, make in zip(SELECTING_OPTIONS, (_listed, _with_values), strict=True):
        given = [option for option in options if option.text.strip().startswith(flag)]
        values = [re.sub("[\"']", "", o.text.partition("=")[2]) for o in given]
        if given and keyset.keys and (keeps := make(keyset, values)):
            keyset = _narrowed(keyset, keeps, given[-1])
    return keyset


def _listed(keyset: KeySet, values: Sequence[str]) -> _Test | None:
    found = _RANGE.findall(",".join(values))
    spans = [range(int(low), int(high or low) + 1) for low, high in found]

    def keeps(key: TilingKey) -> bool:
        built_as = key.value if key.leader is None else key.leader
        return any(built_as in span for span in spans)

    return keeps if spans else None


def _with_values(keyset: KeySet, values: Sequence[str]) -> _Test | None:
    pairs = (pair.partition("=") for pair in values[-1].split(";"))
    wanted = {name: set(words.split(",")) for name, _, words in pairs}
    allowed = {
        index: {v for v in field.values if wanted[field.name] & _spellings(field, v)}
        for index, field in enumerate(keyset.template.fields if keyset.template else ())
        if field.name in wanted
    }

    def keeps(key: TilingKey) -> bool:
        return all(v in allowed.get(index, (v,)) for index, v in enumerate(key.values))

    return keeps if allowed else None


def _spellings(field: TemplateField, value: int) -> set[str]:
    label = field.label(value)
    other = {
        "BOOL": str(bool(value)).lower(),
        "DATATYPE": C_TYPES.get(enum_dtype(label), label),
        "SHARED_KERNEL_TYPE": f"ASCENDC_TPL_{label}",
    }
    return {str(value), other.get(field.kind, label)}


def _narrowed(keyset: KeySet, keeps: _Test, option: CustomOption) -> KeySet:
    place = SourceLine(option.path, option.line)
    kept = tuple(filter(keeps, keyset.keys))
    if len(kept) == len(keyset.keys):
        return keyset
    absence = Absence(f"{option.path.name} passes {option.text.strip()}", place)
    left_out = {key.value: absence for key in keyset.keys if not keeps(key)}
    if kept:
        message = f"leaves out {len(left_out):,} of the {len(keyset.keys):,} keys"
    else:
        message = "names none of the keys, so the build stops"
    problem = place.problem(
        "warning" if kept else "error", "key-option", f"{option.text.strip()} {message}"
    )
    return dataclasses.replace(
        keyset,
        keys=kept,
        absent={**keyset.absent, **left_out},
        problems=(*keyset.problems, problem),
    )
