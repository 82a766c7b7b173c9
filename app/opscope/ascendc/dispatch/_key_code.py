"""The lines that one key leaves out, and the classes and functions that it runs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opscope import cpp
from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc.dispatch._walk import Dispatch, Stretch, Work, units_for_key
from opscope.ascendc.keys import KeySet, TilingKey
from opscope.base import InputError, Task

_MAX_VISITS = 3_000
_NAME = re.compile(r"(?<![\w.])(?<!->)([A-Za-z_]\w*)\s*(<(?![<=]))?")
_USED = re.compile(r"\s*(?:\(|\w+\s*[;({])")
_LIBRARY = re.compile(
    r"\w+_cast|T(?:Que|Buf)\w*|(?:Local|Global)Tensor|SyncAll|PipeBarrier"
    r"|[GS]etCtrlSpr|(?:Set|Wait)Flag|CrossCore\w+"
)


class Instance(NamedTuple):
    """`arguments` pairs each parameter's name, if it is known, with its value."""

    name: str
    arguments: tuple[tuple[str, str], ...]
    used: cpp.SourceLine
    defined: cpp.SourceLine | None

    def __str__(self) -> str:
        listed = ", ".join(f"{n} = {v}" if n else v for n, v in self.arguments)
        return f"{self.name}<{listed}>" if listed else self.name


@dataclass(frozen=True)
class KeyCode:
    """A line is `unbuilt` only if no instance that the key reaches builds it."""

    key: int
    unbuilt: Mapping[Path, frozenset[int]]
    instances: tuple[Instance, ...]
    work: Work
    branch: cpp.SourceLine | None  # the innermost that the entry function takes


def key_code(
    kernel: KernelSource, keyset: KeySet, key: TilingKey, *, task: Task
) -> KeyCode:
    try:
        return _key_code(kernel, keyset, key, task)
    except RecursionError:
        raise InputError("its branches nest too deeply", kernel.entry) from None


def _key_code(
    kernel: KernelSource, keyset: KeySet, key: TilingKey, task: Task
) -> KeyCode:
    units = units_for_key(kernel, key, cpp.SourceCache(kernel.case.unsaved), task)
    passes = [
        _Reach(Dispatch(unit, kernel), kernel, keyset, key, task) for unit in units
    ]
    dead = [
        (_lines(block for block, _ in unit.skipped) - _lines(unit.active))
        | reach.unbuilt()
        for unit, reach in zip(units, passes, strict=True)
    ]
    unbuilt: dict[Path, set[int]] = {}
    for place in set().union(*dead):
        pairs = zip(units, dead, strict=True)
        if all(place in lines or place.path not in unit.files for unit, lines in pairs):
            unbuilt.setdefault(place.path, set()).add(place.line)
    works = [reach.dispatch.work(kernel, keyset, key) for reach in passes]
    return KeyCode(
        key.value,
        {path: frozenset(lines) for path, lines in unbuilt.items()},
        tuple({str(i): i for reach in passes for i in reach.instances}.values()),
        next((work for work in works if work.kind == "computes"), works[0]),
        next((reach.branch for reach in passes if reach.branch), None),
    )


def _lines(blocks: Iterable[cpp.CodeBlock]) -> set[cpp.SourceLine]:
    """A block begins at the end of one directive, and ends at the start of the next."""
    return {
        cpp.SourceLine(block.place.path, block.place.line + step)
        for block in blocks
        for step in range(block.text.startswith("\n"), cpp.count_lines(block.text))
    }


class _Reach:
    """Follows every name from the entry on, with the arguments that it is given."""

    def __init__(
        self,
        dispatch: Dispatch,
        kernel: KernelSource,
        keyset: KeySet,
        key: TilingKey,
        task: Task,
    ) -> None:
        self.dispatch, self._code = dispatch, dispatch.code
        self.instances: list[Instance] = []
        self.branch: cpp.SourceLine | None = None
        self._shared, own = dispatch.arguments(kernel, keyset, key)
        self._arms: dict[tuple[int, int], bool] = {}  # whether any visit may take it
        self._seen: set[object] = set()
        self._pending = [(dispatch.entry, own, True)] if dispatch.entry else []
        for count, visit in enumerate(self._pending):
            task.check()
            if count > _MAX_VISITS:  # what was not visited may build any arm
                entry = self._pending[0][0]
                kept = (a for a in self._arms if entry.start <= a[0] < entry.end)
                self._arms = {arm: self._arms[arm] for arm in kept}
                break
            self._visit(*visit)

    def unbuilt(self) -> set[cpp.SourceLine]:
        """Without a line that an arm shares with code that is built."""
        text, lines = self._code.text, set[cpp.SourceLine]()
        dead = {span for span, is_built in self._arms.items() if not is_built}
        starts = {start for start, _ in dead}
        for start, end in dead:
            first, last = self._code.place_of(start), self._code.place_of(end - 1)
            before = text[text.rfind("\n", 0, start) + 1 : start]
            after = text[end : end + 200].partition("\n")[0]
            is_followed = end + len(after) - len(after.lstrip()) in starts
            low = first.line + bool(before.strip("} \t"))
            high = last.line - bool(after.strip() and not is_followed)
            if first.path == last.path:
                lines |= {first._replace(line=line) for line in range(low, high + 1)}
        return lines

    def _visit(
        self, definition: cpp.Definition, own: dict[str, str], is_shown: bool
    ) -> None:
        arguments = self._shared | own
        if definition.kind == "class":
            text = self._code.expand(self._members(definition))
            self._scan(Stretch(cpp.substitute(text, arguments), 0), definition, False)
            return
        for step in self.dispatch.walk(definition, arguments):
            if isinstance(step, Stretch):
                self._scan(step, definition, is_shown)
                continue
            if step.taken and definition == self.dispatch.entry:
                self.branch = self._code.place_of(step.offset)
            if not step.in_macro:
                span = step.arm.start, step.arm.end
                self._arms[span] = self._arms.get(span) or step.taken is not False

    def _members(self, owner: cpp.Definition) -> str:
        """A class's bases and declarations, without the bodies of its methods."""
        pieces, start = [], owner.offset
        for inner in self._code.mentioning(owner.name):
            if start < inner.start < owner.end and inner.kind == "function":
                pieces.append(self._code.text[start : inner.start])
                start = inner.end
        return ";".join([*pieces, self._code.text[start : owner.end]])

    def _scan(self, stretch: Stretch, within: cpp.Definition, is_shown: bool) -> None:
        text, inside_until = stretch.text, 0
        for match in _NAME.finditer(text):
            name, end, given = match[1], match.end(), None
            if match[2] and (end := cpp.closing(text, end - 1)) < len(text):
                parts = cpp.split_list(text[match.end() : end - 1])
                given = [self._settled(part, within) for part in parts]
            if given is None and name in (within.name, within.owner):
                continue
            found = [
                d
                for d in self._code.named(name)
                if d.kind == "class"
                or (d.kind == "function" and not self._is_method(d))
            ]
            for definition in found:
                self._follow(definition, (given or []) * (len(found) == 1), is_shown)
            for alias in self._code.declarations(name, "alias"):
                if not self._code.around(alias.offset) and self._is_new(alias):
                    plain = cpp.substitute(self._code.expand(alias.text), self._shared)
                    self._scan(Stretch(f"{plain} _;", alias.offset), within, is_shown)
            if is_shown and match.start() >= inside_until and _USED.match(text, end):
                self._show(name, given, found, within, stretch.offset)
                inside_until = end

    def _settled(self, argument: str, within: cpp.Definition) -> str:
        value = self._code.value(argument, self._shared, within)
        keeps = value is None or argument in ("true", "false")
        return " ".join(argument.split()) if keeps else str(value)

    def _is_method(self, function: cpp.Definition) -> bool:
        return any(d.kind == "class" for d in self._code.named(function.owner))

    def _is_new(self, what: object) -> bool:
        is_new = what not in self._seen
        self._seen.add(what)
        return is_new

    def _follow(self, target: cpp.Definition, given: list[str], is_shown: bool) -> None:
        if self._is_new((target.start, *given)):
            own = cpp.bind("".join(target.templates[:1]), given)
            self._pending.append((target, own, is_shown))
            if target.kind == "class":
                methods = self._methods(target, own, given)
                self._pending += ((m, bound, False) for m, bound in methods)

    def _methods(
        self, owner: cpp.Definition, own: dict[str, str], given: list[str]
    ) -> Iterator[tuple[cpp.Definition, dict[str, str]]]:
        for method in self._code.mentioning(owner.name):
            if method.owner == owner.name and method.kind == "function":
                heads, bound = method.templates, dict(own)
                if own and not owner.start < method.start < owner.end:
                    bound |= cpp.bind("".join(heads[:1]), given)
                    heads = heads[1:]
                yield method, bound | cpp.bind("".join(heads[:1]))

    def _show(
        self,
        name: str,
        given: list[str] | None,
        found: list[cpp.Definition],
        within: cpp.Definition,
        offset: int,
    ) -> None:
        """Classes that do work; and in the entry, functions and unknown templates."""
        is_worker = any(d.owner == name for d in self._code.mentioning(name))
        is_call = (
            within == self.dispatch.entry
            and (found or (given is not None and not _LIBRARY.fullmatch(name)))
            and all(d.kind == "function" for d in found)
        )
        if not ((is_worker and found) or is_call):
            return
        names = [*cpp.bind("".join(found[0].templates[:1]))] if len(found) == 1 else []
        names += [""] * len(given or ())
        arguments = tuple(zip(names, given or (), strict=False))
        at = self._code.text.find(name, offset, offset + 2_000)
        defined = self._code.place_of(found[0].offset) if found else None
        if cpp.UNKNOWN not in "".join(given or ()):
            used = self._code.place_of(max(at, offset))
            self.instances.append(Instance(name, arguments, used, defined))
