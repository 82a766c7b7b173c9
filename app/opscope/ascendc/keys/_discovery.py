"""From markers to keys, by the rules of CANN's own discovery."""

from collections.abc import Iterator, Sequence

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc._kernel_types import KERNEL_TYPES
from opscope.ascendc.keys._key_set import Absence, KeySet, TilingKey, Typing
from opscope.ascendc.keys._markers import Markers
from opscope.ascendc.keys._plain_keys import PlainKeys
from opscope.ascendc.keys._struct_rules import StructRules
from opscope.ascendc.keys._template import Rejected, Selection, Template, read_template
from opscope.ascendc.keys._template_keys import template_keys
from opscope.ascendc.keys._type_rules import TypeRules
from opscope.base import Problem, Task
from opscope.cpp import CodeBlock, SourceLine


class KeyDiscovery:
    def __init__(
        self,
        markers: Markers,
        kernel: KernelSource,
        code: Sequence[CodeBlock],
        task: Task,
    ) -> None:
        self._markers, self._kernel, self._task = markers, kernel, task
        self._types = TypeRules(markers, kernel.soc, code)
        self._structs = StructRules(
            markers.structs, bool(markers.declaration and markers.selection)
        )
        self._problems: list[Problem] = []
        self._absent: dict[int, Absence] = {}
        self._template: Template | None = None
        self._dropped: dict[int, str] = {}
        self._mode = kernel.deterministic if markers.deterministic else None

    def run(self, plain: PlainKeys) -> KeySet:
        markers = self._markers
        try:
            if markers.declaration and markers.selection:
                self._template = read_template(
                    markers.declaration, markers.selection, self._problems
                )
                keys = list(self._template_keys(self._template))
                for value, found in plain.keys.items():
                    reason = (
                        "TILING_KEY_IS announces no key in a kernel with template keys"
                    )
                    self._absent[value] = Absence(reason, found.place)
            else:
                keys = self._plain_keys(plain)
            keys = sorted(keys or [self._only_key()], key=lambda key: key.value)
            self._types.check(keys)
        except Rejected as rejection:
            keys = []
            self._problems.append(rejection.problem)
        for value, typing in self._types.per_key.items():
            reason = "KERNEL_TASK_TYPE gives it a type, but that does not create a key"
            self._absent.setdefault(value, Absence(reason, typing.place))
        problems = self._problems + self._types.problems + self._structs.problems
        return KeySet(
            keys=tuple(keys),
            problems=tuple(dict.fromkeys(problems)),
            template=self._template,
            absent=self._absent,
            dropped_selections=self._dropped,
            entries=tuple(markers.entries.values()),
            deterministic_macro=markers.deterministic,
        )

    def _only_key(self) -> TilingKey:
        """A kernel that announces no key is built once, as key 0."""
        entry = next(iter(self._markers.entries.values()), None)
        if self._template:
            message = "no group matches this variant, so CANN falls back on key 0"
            place = self._template.selections[0].place
            self._problems.append(place.problem("warning", "no-keys", message))
        return self._plain_key(0, entry.place if entry else None, None)

    def _plain_key(
        self, value: int, place: SourceLine | None, leader: int | None
    ) -> TilingKey:
        typing, struct = self._types.typing_of(value), self._structs.struct_of(value)
        return TilingKey(value, typing, place, struct, self._mode, leader)

    def _plain_keys(self, plain: PlainKeys) -> list[TilingKey]:
        self._problems += plain.problems
        self._absent |= plain.absent
        if half := self._markers.declaration or self._markers.selection:
            message = (
                "template keys need both ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL"
            )
            self._problems.append(
                half.place_of().problem("warning", "template-incomplete", message)
            )
        keys = [self._plain_key(value, *found) for value, found in plain.keys.items()]
        self._types.check_lists(keys)
        return keys

    def _template_keys(self, template: Template) -> Iterator[TilingKey]:
        kernel = self._kernel
        tensors = kernel.variant.tensors if kernel.variant else None
        built, self._dropped = template_keys(
            template, tensors, kernel.deterministic, self._task
        )
        kinds = [field.kind for field in template.fields]
        shared = kinds.index(name) if (name := "SHARED_KERNEL_TYPE") in kinds else None
        self._check_selectors(template)
        has_modes = any(group.deterministic for group in template.selections)
        leaders: dict[tuple[int, ...], int] = {}
        for group, keys in built:
            if group.tiling_struct and not self._structs.default:
                self._structs.need_default(group.tiling_struct, group.place)
            struct = group.tiling_struct or self._structs.default
            mode = group.deterministic if has_modes else None
            mode = self._mode if mode is None else mode
            numbers = (group.kernel_type,) if shared is None else group.values[shared]
            typings = {number: self._selected(number, group) for number in numbers}
            for value, values in keys.items():
                number, leader = group.kernel_type, None
                if shared is not None:
                    number = values[shared]
                    others = values[:shared] + values[shared + 1 :]
                    first = leaders.setdefault(others, value)
                    leader = None if first == value else first
                typing = typings[number] or self._types.typing_of(value)
                yield TilingKey(
                    value, typing, group.place, struct, mode, leader, values
                )

    def _selected(self, number: int | None, group: Selection) -> Typing | None:
        if number is None:
            return None
        if number < len(KERNEL_TYPES):
            return Typing(KERNEL_TYPES[number], "template", group.place)
        message = f"{number} is not a kernel type, and CANN ignores it"
        self._problems.append(group.place.problem("warning", "type-ignored", message))
        return None

    def _check_selectors(self, template: Template) -> None:
        without = [group for group in template.selections if group.kernel_type is None]
        if 0 < len(without) < len(template.selections):
            message = (
                "other groups have an ASCENDC_TPL_KERNEL_TYPE_SEL but this one has "
                "none; CANN logs an error and uses the default type"
            )
            problem = without[0].place.problem("warning", "partial-types", message)
            self._problems.append(problem)
