"""Holds the keys that tiling sets against those that are built, and that do work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc._variants import describe_variants
from opscope.ascendc.audit._element_types import ElementTypes
from opscope.ascendc.audit._flow import Outcome, SetKey, follow_tiling
from opscope.ascendc.audit._host_code import HostCode, HostFunction
from opscope.ascendc.audit._possible import Doubt, Fields
from opscope.ascendc.dispatch import Dispatch, Work, units_for_key
from opscope.ascendc.keys import KeySet, TilingKey
from opscope.base import InputError, Problem, Severity, Task
from opscope.cpp import SourceCache, SourceLine, TranslationUnit, read_source
from opscope.opinfo import Op, dtype_enum
from opscope.socs import DATA_TYPES, Soc

MAX_KEYS_WALKED = 256

_MAX_OWN_PASSES = 12
_MAX_BLIND = 2  # variants, after which a tiling function that hides its keys is left
_MAX_LISTED = 6
_OF_THE_CHIP = ("__CCE_AICORE__", "__NPU_ARCH__")
_GUESSES = (
    "constexpr-key",
    "missing-include",
    "template",
    "undefined-name",
    "no-entry",
)


@dataclass(frozen=True, eq=False)
class Built:
    """One variant on one SoC."""

    kernel: KernelSource
    number: int
    keyset: KeySet
    units: tuple[TranslationUnit, ...]

    @cached_property
    def unknown(self) -> str:
        """What is not at hand, and may have changed the keys; empty if nothing."""
        keyset = self.keyset
        names = (found.name for found in keyset.undefined_names)
        if macro := next((name for name in names if name in _OF_THE_CHIP), ""):
            return f"{macro} is not known for {self.kernel.soc.short_name}"
        missing = [found.name for found in keyset.missing_includes if not found.toolkit]
        is_odd = any(
            p.severity == "error"
            or (p.severity != "note" and p.rule.startswith(_GUESSES))
            for p in keyset.problems
        )
        return f"{missing[0]} was not found" if missing and is_odd else ""

    def matching(self, key: int | Fields) -> list[TilingKey] | None:
        """None if a template's values cannot be held against these keys."""
        if isinstance(key, int):
            return [found] if (found := self.keyset.find(key)) else []
        template = self.keyset.template
        if not template or len(template.fields) != len(key.values):
            return None
        known = [(i, value) for i, value in enumerate(key.values) if value is not None]
        keys = self.keyset.keys
        return [k for k in keys if k.values and all(k.values[i] == v for i, v in known)]


class _Fault(NamedTuple):
    """`message` has ``{}`` in place of the variants that it is about."""

    severity: Severity
    rule: str
    place: SourceLine
    message: str


class Reach:
    def __init__(
        self,
        folder: Path,
        op: Op,
        built: Sequence[Built],
        cache: SourceCache,
        task: Task,
    ) -> None:
        self._op, self._cache, self._task = op, cache, task
        self._all = built
        self._built = [
            each
            for each in built
            if not (each.unknown or each.keyset.rejected or each.keyset.direct_launch)
        ]
        self._host = HostCode(folder, cache, task)
        self._entries: dict[tuple[Path, ...], HostFunction | None] = {}
        self._outcomes: dict[object, list[Outcome]] = defaultdict(list)
        self._dispatches: dict[object, Dispatch] = {}
        self._types: dict[int, ElementTypes] = {}
        self.unchecked: list[str] = []

    def problems(self, variant: int | None = None) -> Iterator[tuple[Soc, Problem]]:
        """Of one variant, or else of all."""
        faults: dict[tuple[Soc, _Fault], list[Built]] = defaultdict(list)
        outcomes = {each: self._outcome(each) for each in self._built}
        accepts = any(outcome.keys for outcome in outcomes.values())
        if not all(o.is_whole or o.refusal for o in outcomes.values()):
            self.unchecked.append("some of the keys that the tiling function sets")
        for each, outcome in outcomes.items():
            if variant not in (None, each.number):
                continue
            found = [
                *self._key_faults(each, outcome),
                *self._work_faults(each, outcome),
                *self._type_faults(each, outcome),
            ]
            if outcome.refusal and outcome.read:
                message = "accepts {}, which the tiling function always refuses here"
                fault = _Fault("error", "dtype-refused", outcome.refusal, message)
                found = [fault] * accepts
            for fault in found:
                faults[each.kernel.soc, fault].append(each)
        for (soc, fault), having in faults.items():
            first = having[0].kernel.variant
            numbers = [each.number for each in having]
            which = describe_variants(numbers, first.tensors) if first else "any input"
            message = f"{self._op.name} {fault.message.replace('{}', which, 1)}"
            yield soc, fault.place.problem(fault.severity, fault.rule, message)
        yield from self._empty_keys({fault.place for _, fault in faults})

    def _outcome(self, built: Built) -> Outcome:
        kernel = built.kernel
        op = kernel.operator.op if kernel.operator else None
        if not (op and kernel.variant) or built.number >= op.variant_count:
            return Outcome(is_whole=True)  # a listed binary, which is no column
        files = self._host.files_for(kernel.soc)
        own = {
            tensor[:2]: dtype_enum(tensor.dtype) for tensor in kernel.variant.tensors
        }
        dtypes = [DATA_TYPES.get(own.get((p.name, p.is_output), "")) for p in op.ports]
        earlier = self._outcomes[files, *((p.name, p.param_type) for p in op.ports)]
        for outcome in earlier:
            if all(dtypes[port] == dtype for port, dtype in outcome.read):
                return outcome
        if len(earlier) >= _MAX_BLIND and all(each.says_nothing for each in earlier):
            return Outcome()
        try:
            if files not in self._entries:
                self._entries[files] = self._host.tiling_function(op.name, files)
            entry, outcome = self._entries[files], Outcome()
            if entry:
                outcome = follow_tiling(
                    self._host, files, entry, op, dtypes, self._task
                )
        except InputError:
            outcome = Outcome()
        earlier.append(outcome)
        return outcome

    def _key_faults(self, built: Built, outcome: Outcome) -> Iterator[_Fault]:
        missing = [each for each in outcome.keys if built.matching(each.key) == []]
        is_hopeless = outcome.is_whole and len(missing) == len(outcome.keys)
        for each in missing[: 1 if is_hopeless else None]:
            name, has = _name(each.key, built.keyset), _listing(built.keyset)
            if is_hopeless:
                names = dict.fromkeys(_name(m.key, built.keyset) for m in missing[:3])
                sets = (
                    f"sets {' or '.join(names)}"
                    if each.place
                    else "sets no key, which means key 0"
                )
                message = (
                    f"accepts {{}}, for which the tiling function {sets}, and {has}"
                )
                place = each.place or self._entry_place(built)
                yield _Fault("error", "key-missing", place, message)
            elif each.place and (severity := self._severity(each)):
                sets = f"the tiling function can set {name}"
                message = f"accepts {{}}, for which {sets}, and {has}"
                yield _Fault(severity, "key-missing", each.place, message)

    def _severity(self, found: SetKey) -> Severity | None:
        """For one key of several. A 0 is often what a variable starts as."""
        if found.doubt == Doubt.COMBINED or found.key == 0:
            return None
        is_elsewhere = any(
            other.unknown or other.matching(found.key) != []
            for other in {id(each.keyset): each for each in self._all}.values()
        )
        if found.doubt == Doubt.HIDDEN:
            return None if is_elsewhere else "warning"
        return "warning" if is_elsewhere else "error"

    def _entry_place(self, built: Built) -> SourceLine:
        entry = self._entries[self._host.files_for(built.kernel.soc)]
        assert entry
        return entry.code.place_of(entry.definition.offset)

    def _work_faults(self, built: Built, outcome: Outcome) -> Iterator[_Fault]:
        """Keys that are set for a variant, and that compute nothing."""
        keys: Sequence[TilingKey] = built.keyset.keys
        matches = [built.matching(each.key) for each in outcome.keys]
        if outcome.is_whole and matches and None not in matches:
            keys = [key for found in matches for key in found or ()]
        is_hopeless = 0 < len(keys) <= MAX_KEYS_WALKED and all(
            self._work(built, key).kind in _NOTHING for key in keys
        )
        likely = [
            found[0]
            for each, found in zip(outcome.keys, matches, strict=True)
            if found and len(found) == 1 and each.doubt == Doubt.INPUT and each.key != 0
        ]
        for key in keys[:1] if is_hopeless else likely:
            if (work := self._work(built, key)).kind in _NOTHING and work.place:
                what = _NOTHING[work.kind].format(_name(key.value, built.keyset))
                when = "" if is_hopeless else " on some inputs"
                message = f"accepts {{}}, for which it computes nothing{when}: {what}"
                severity: Severity = "error" if is_hopeless else "warning"
                yield _Fault(severity, "empty-branch", work.place, message)

    def _type_faults(self, built: Built, outcome: Outcome) -> Iterator[_Fault]:
        """A variant all of whose keys run code that is made for another dtype."""
        kernel, unit = built.kernel, built.units[-1]
        matches = [built.matching(each.key) for each in outcome.keys]
        keys = [key for found in matches for key in found or ()]
        if not (outcome.is_whole and all(matches) and 0 < len(keys) <= MAX_KEYS_WALKED):
            return
        if "TILING_KEY_VAR" in unit.tested:
            return
        if id(unit) not in self._types:
            source = "\n".join(map(read_source, built.keyset.files))
            self._types[id(unit)] = ElementTypes(source)
        types, first = self._types[id(unit)], None
        if not (ports := types.ports(kernel)):
            return
        dispatch = self._dispatch(unit, kernel)
        for key in keys if dispatch.entry else ():
            assert dispatch.entry
            shared, own = dispatch.arguments(kernel, built.keyset, key)
            steps = dispatch.walk(dispatch.entry, shared | own)
            found = types.mismatch(ports, list(steps))
            if not found:
                return
            first = first or found
        if first:
            name = _name(keys[0].value, built.keyset)
            message = (
                f"accepts {{}}, for which the tiling function sets {name}, and that "
                f"runs {first.instance}, which is for another dtype"
            )
            at = dispatch.code.text.find(first.instance.partition("<")[0], first.offset)
            is_written = 0 <= at - first.offset < 2_000
            place = dispatch.code.place_of(at if is_written else first.offset)
            yield _Fault("warning", "key-dtype", place, message)

    def _dispatch(self, unit: TranslationUnit, kernel: KernelSource) -> Dispatch:
        if id(unit) not in self._dispatches:
            self._dispatches[id(unit)] = Dispatch(unit, kernel)
        return self._dispatches[id(unit)]

    def _empty_keys(self, named: set[SourceLine]) -> Iterator[tuple[Soc, Problem]]:
        """Branches that are empty wherever they are built, whether or not set."""
        empty: dict[tuple[Path, int], list[tuple[Built, Work]] | None] = {}
        for built in self._built:
            if len(built.keyset.keys) > MAX_KEYS_WALKED:
                self.unchecked.append(f"the branches of over {MAX_KEYS_WALKED} keys")
                continue
            for key in built.keyset.keys:
                slot = built.kernel.entry, key.value
                if (found := empty.setdefault(slot, [])) is not None:
                    found.append((built, work := self._work(built, key)))
                    empty[slot] = found if work.kind == "empty" else None
        for (_, value), found in empty.items():
            if found and (place := found[0][1].place) and place not in named:
                named.add(place)
                what = _NOTHING["empty"].format(_name(value, found[0][0].keyset))
                problem = place.problem("warning", "empty-branch", what)
                yield from ((built.kernel.soc, problem) for built, _ in found)

    def _work(self, built: Built, key: TilingKey) -> Work:
        kernel, units = built.kernel, built.units
        if "TILING_KEY_VAR" in units[0].tested:  # each key has a pass of its own
            if len(self._dispatches) >= _MAX_OWN_PASSES:
                self.unchecked.append("some of the branches under #if TILING_KEY_VAR")
                return Work("computes")
            units = tuple(units_for_key(kernel, key, self._cache, self._task))
        works = []
        for unit in units:
            works.append(self._dispatch(unit, kernel).work(kernel, built.keyset, key))
            if works[-1].kind not in _NOTHING:
                return works[-1]
        return works[0]


_NOTHING = {
    "empty": "the kernel's branch for {} is empty",
    "no code": "the entry function has no code in that variant",
    "no branch": "the kernel has no branch for {}",
}


def _name(key: int | Fields, keyset: KeySet) -> str:
    fields = keyset.template.fields if keyset.template else ()
    if isinstance(key, int):
        found = keyset.find(key)
        values = keyset.describe_fields(found) if found and len(fields) < 4 else ""
        return f"key {key}" + f" ({values})" * bool(values)
    pairs = zip(fields, key.values, strict=True)
    named = (f"{f.name}={f.label(value)}" for f, value in pairs if value is not None)
    return f"a key with {' '.join(named)}"


def _listing(keyset: KeySet) -> str:
    if keyset.template:
        return "no ASCENDC_TPL_ARGS_SEL selects that"
    values = [str(key.value) for key in keyset.keys]
    if len(values) > _MAX_LISTED:
        return f"it is none of the kernel's {len(values):,} keys"
    listed = " and ".join(filter(None, [", ".join(values[:-1]), *values[-1:]]))
    return f"the kernel has key{'s' * (len(values) > 1)} {listed} only"
