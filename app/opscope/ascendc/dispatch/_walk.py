"""Walks a function's ``if`` chains as the compiler settles them for one key."""

import dataclasses
import functools
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from opscope import cpp
from opscope.ascendc._kernel_source import KernelSource, preprocess
from opscope.ascendc.keys import KeySet, TilingKey
from opscope.base import Task
from opscope.opinfo import C_TYPES, enum_dtype, tensor_defines
from opscope.socs import DATA_TYPES, FORMATS

_KEY = "g_tilingKey"
_KEY_MACROS = (
    f"TILING_KEY_VAR {_KEY}",
    f"TILING_KEY_LIST(a, b) ({_KEY} == (a) || {_KEY} == (b))",
)
_NUMBERS = DATA_TYPES | FORMATS
_ALIAS = re.compile(r"\busing\s+(\w+)\s*=\s*([^;]+);")
_RETURNS = re.compile(r"\breturn\b[^;{}]*;\s*\}?\s*$")
_MAY_JUMP = re.compile(r"\b(?:for|while|switch|case|do|goto)\b|\]\s*[({]")
# Statements that only announce something to the build, or fetch the tiling data.
_NO_WORK = re.compile(
    rf"\bauto\s+__enable_[^;]*|\(\s*{_KEY}\b[^;]*|\breturn\s*;|\(\s*void\s*\)\s*\w+"
    r"|\b(?:GET_TILING_DATA\w*|REGISTER_\w*TILING\w*|static_assert|(?:AscendC::)?TPipe)\b[^;]*"
    r"|\bdo\b|\bwhile\s*\(\s*(?:0|false)\s*\)"
)
_COMPUTES = re.compile(r"(?i:process|compute|run|exec|launch|impl)\w*\s*[(<]")


class Stretch(NamedTuple):
    """Code that is built, with macros expanded and template arguments put in."""

    text: str
    offset: int


class Choice(NamedTuple):
    """An arm as one visit settles it. In a macro, `offset` is that of the call."""

    arm: cpp.Arm
    taken: bool | None
    offset: int
    in_macro: bool


class Work(NamedTuple):
    """Whether a key computes anything. One that `returns` says that it means not to."""

    kind: Literal["computes", "returns", "empty", "no branch", "no code"]
    place: cpp.SourceLine | None = None


def units_for_key(
    kernel: KernelSource, key: TilingKey, cache: cpp.SourceCache, task: Task
) -> list[cpp.TranslationUnit]:
    """As the build preprocesses that key, for the cores that run it."""
    defines = {**kernel.case.build_options.defines, "TILING_KEY_VAR": f"{key.value}UL"}
    own = dataclasses.replace(kernel, case=kernel.case.changed(defines=defines))
    units = preprocess(own, cache, task)
    channel = key.typing.declared.channel if key.typing.declared else "mix"
    return {"cube": units[:1], "vector": units[-1:], "mix": units}[channel]


class Dispatch:
    """One pass over a kernel, which answers for any key and variant that share it."""

    def __init__(self, unit: cpp.TranslationUnit, kernel: KernelSource) -> None:
        self.code = code = cpp.Code(unit, _variant_arguments(kernel))
        for definition in _KEY_MACROS:
            code.macros.define(definition)
        entries = [d for d in code.mentioning("__global__") if "__global__" in d.head]
        op = kernel.operator and kernel.operator.op
        named = [d for d in entries if op and d.name == op.kernel_function]
        self.entry = next(iter(named or entries[: len(entries) == 1]), None)
        self._parts: dict[object, cpp.Parts] = {}
        self._straight: set[int] = set()
        self._needs: dict[tuple[str, int], tuple[str, ...]] = {}
        self._truths: dict[object, bool | None] = {}

    def arguments(
        self, kernel: KernelSource, keyset: KeySet, key: TilingKey
    ) -> tuple[dict[str, str], dict[str, str]]:
        """What holds in all of the key's code, and the entry's template arguments."""
        shared = {**_variant_arguments(kernel), _KEY: f"{key.value}u"}
        parameters = "".join(self.entry.templates[:1]) if self.entry else ""
        fields = keyset.template.fields if keyset.template else ()
        given = (
            C_TYPES.get(enum_dtype(field.label(value)), cpp.UNKNOWN)
            if re.match(r"typename\b|class\b", parameter)
            else str(value)
            for parameter, field, value in zip(
                cpp.split_list(parameters), fields, key.values, strict=False
            )
        )
        return shared, cpp.bind(parameters, given)

    def walk(
        self, function: cpp.Definition, arguments: cpp.Arguments
    ) -> Iterator[Stretch | Choice]:
        text = self.code.text
        if function.start not in self._parts:
            self._parts[function.start] = cpp.branches(
                text, function.start, function.end
            )
            if not _MAY_JUMP.search(text, function.start, function.end):
                self._straight.add(function.start)
        walk = _Walk(self, function, function.start in self._straight)
        return walk.parts(
            text, self._parts[function.start], dict(arguments), None, True
        )

    def work(self, kernel: KernelSource, keyset: KeySet, key: TilingKey) -> Work:
        """In the entry function alone; whatever it calls counts as work."""
        if not self.entry:
            return Work("computes")
        shared, own = self.arguments(kernel, keyset, key)
        before, first, taken, returns = [], None, None, False
        for step in self.walk(self.entry, shared | own):
            if isinstance(step, Stretch):
                returns |= bool(taken and "return" in step.text)
                rest = _work_in(step.text)
                if first and re.search(r"\w", rest):
                    return Work("computes")
                before.append(rest)
            elif step.taken is not None:
                first = first or step.offset
                taken = step.offset if step.taken else taken
        if re.search(_COMPUTES if first else r"\w", "".join(before)):
            return Work("computes")
        if returns:
            return Work("returns", self.code.place_of(taken or 0))
        if not first:
            return Work("no code", self.code.place_of(self.entry.offset))
        return Work(
            "empty" if taken else "no branch", self.code.place_of(taken or first)
        )

    def parts_of(self, expansion: str) -> cpp.Parts:
        if expansion not in self._parts:
            self._parts[expansion] = cpp.branches(expansion, 0, len(expansion))
        return self._parts[expansion]

    def holds(
        self, arm: cpp.Arm, arguments: cpp.Arguments, function: cpp.Definition
    ) -> bool | None:
        """Remembered by the arguments that it depends on, as keys may be thousands."""
        code, site = self.code, (arm.condition, function.start)
        known = (*site, *map(arguments.get, self._needs.get(site, ())))
        if site not in self._needs or known not in self._truths:
            code.asked = set(self._needs.get(site, ()))
            truth = code.holds(code.expand(arm.condition), arguments, function)
            self._needs[site] = needs = tuple(sorted(code.asked))
            if not arm.is_constexpr and arguments.keys().isdisjoint(needs):
                truth = None  # a variable may hide a constant of its name
            known = (*site, *map(arguments.get, needs))
            self._truths[known] = truth
        return self._truths[known]


class _Walk:
    """`can_stop` if a ``return`` that is surely reached ends the function."""

    def __init__(
        self, dispatch: Dispatch, function: cpp.Definition, can_stop: bool
    ) -> None:
        self._dispatch, self._function, self._can_stop = dispatch, function, can_stop
        self._returned = False

    def parts(
        self,
        text: str,
        parts: cpp.Parts,
        arguments: dict[str, str],
        macro_at: int | None,
        is_sure: bool,
    ) -> Iterator[Stretch | Choice]:
        for part in parts:
            if not isinstance(part, range):
                yield from self._chain(text, part, arguments, macro_at, is_sure)
            elif (
                not self._returned and (written := text[part.start : part.stop]).strip()
            ):
                offset = macro_at or part.start
                plain = written if macro_at else self._dispatch.code.expand(written)
                if plain is not written and "if" in plain:
                    inner = self._dispatch.parts_of(plain)
                    offset += len(written) - len(written.lstrip("{} \n"))
                    yield from self.parts(plain, inner, arguments, offset, is_sure)
                    continue
                for name, target in _ALIAS.findall(plain):
                    arguments[name] = cpp.substitute(target.strip(), arguments)
                yield Stretch(cpp.substitute(plain, arguments), offset)
                self._returned = bool(
                    is_sure and self._can_stop and _RETURNS.search(plain)
                )

    def _chain(
        self,
        text: str,
        chain: tuple[cpp.Arm, ...],
        arguments: dict[str, str],
        macro_at: int | None,
        is_sure: bool,
    ) -> Iterator[Stretch | Choice]:
        is_over, is_open = self._returned, False
        for arm in chain:
            taken: bool | None = not is_over
            if taken and arm.condition:
                taken = self._dispatch.holds(arm, arguments, self._function)
            is_over |= bool(taken)
            is_open |= taken is None
            shown = None if taken and is_open else taken
            yield Choice(arm, shown, macro_at or arm.start, bool(macro_at))
            if taken is not False:
                sure = is_sure and not is_open
                yield from self.parts(text, arm.parts, dict(arguments), macro_at, sure)


@functools.lru_cache(maxsize=256)
def _work_in(text: str) -> str:
    return _NO_WORK.sub("", text)


def _variant_arguments(kernel: KernelSource) -> dict[str, str]:
    defines = tensor_defines(kernel.variant.tensors) if kernel.variant else {}
    given = kernel.case.build_options.defines
    texts = {name: given.get(name, text) for name, text in defines.items()}
    return {name: str(_NUMBERS.get(text, text)) for name, text in texts.items()}
