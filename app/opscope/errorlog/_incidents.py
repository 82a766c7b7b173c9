"""Gathers the neighbouring clues of one process that tell of one failure."""

import functools
from collections.abc import Iterable

from opscope.errorlog._facts import Facts
from opscope.errorlog._lines import Clue
from opscope.errorlog._table import ECHO, Code, Fault, table

NEAR_LINES = 40
_NEAR_SECONDS = 10  # a plog of errors alone may have hours between two lines
_REASON_LINES = 15
_TELLING = ("op", "key", "file", "required", "tensors", "call", "kernel")
_OF_A_CORE = ("unit", "core", "block", "pc", "bits", "fault")


def is_near(a: Clue, b: Clue, lines: int = NEAR_LINES) -> bool:
    is_soon = a.time is None or b.time is None or abs(a.time - b.time) < _NEAR_SECONDS
    return a.log == b.log and abs(a.line - b.line) <= lines and is_soon


def _code_of(clue: Clue) -> Code | None:
    known = [table().codes[code] for code in clue.codes if code in table().codes]
    return max(known, key=lambda code: bool(code.kind or code.next), default=None)


def _kind_of(clue: Clue) -> str:
    code = _code_of(clue)
    return clue.pattern.kind or (code.kind if code else "")


def _stated(clue: Clue) -> Facts:
    return clue.facts.filled_from(clue.source.only("op"))


def _differs(clue: Clue, causes: list[Clue]) -> bool:
    return all(cause.pattern.says != clue.pattern.says for cause in causes)


class Incident:
    """Its cached properties are for when it is complete."""

    def __init__(self, test: str | None) -> None:
        self.clues: list[Clue] = []
        self.causes: list[Clue] = []
        self.process, self.test = "", test
        self._stated, self._family = Facts(), ""
        self._steps: set[int] = set()
        self._has_text = False

    def add(self, clue: Clue) -> None:
        role = clue.pattern.role
        if role == "cause" and self._is_echoed_by(clue):
            clue = clue._replace(pattern=ECHO, facts=clue.facts.only("op"))
        elif role == "cause":
            self.causes.append(clue)
            self._steps.add(clue.pattern.step)
        if role in ("cause", "lead"):
            self._stated = self._stated.filled_from(_stated(clue))
        if role == "cause" or not self._family:
            self._family = table().family_of(_kind_of(clue))
        self._has_text |= role in ("cause", "message")
        self.process = self.process or clue.process
        self.clues.append(clue)

    def takes(self, clue: Clue) -> bool:
        pattern, family = clue.pattern, table().family_of(_kind_of(clue))
        if not is_near(self.clues[-1], clue):
            return False
        if self.causes and self.is_warning and not clue.is_warning:
            return self.is_about(_stated(clue)) and pattern.role != "cause"
        if pattern.role == "cause" and self._is_echoed_by(clue):
            return True
        if family and self._family and family != self._family:
            # After a fault, every call of the process fails in its own way.
            is_aftermath = self._family == "device" and bool(self.causes)
            return is_aftermath and pattern.role == "echo"
        if pattern.role == "lead":
            clash = self._stated.contradicts(clue.facts, "call", "test")
            is_late = (
                pattern.kind == "test-failed" or self.clues[-1].pattern.role == "echo"
            )
            return not (self._has_text or clash or (is_late and clue.facts != Facts()))
        if pattern.role == "detail":
            return any(cause.pattern.kind == pattern.kind for cause in self.causes[:1])
        if pattern.role != "cause":
            return not (clue.heads and self._has_text)
        if not self.causes:  # an error with a kind of its own must not be swallowed
            is_told = any(c.heads and _kind_of(c) for c in self.clues)
            is_apart = is_told and family == "host" and not pattern.takes_reason
            return not (is_apart or (clue.heads and self._has_text))
        last = max(self._steps)
        is_again = pattern.step < last and pattern.step in self._steps
        return not (
            self.causes[0].pattern.kind != pattern.kind
            or is_again
            or (
                family == "host"
                and pattern.step <= last
                and _differs(clue, self.causes)
            )
            or (clue.heads and pattern.step <= last)
            or self._stated.contradicts(_stated(clue), *_TELLING)
        )

    @property
    def is_warning(self) -> bool:
        """torch_npu reports a device's faults as warnings too, and those are fatal."""
        return self._family != "device" and all(c.is_warning for c in self.clues)

    def is_about(self, other: Facts) -> bool:
        """Whether both name one operator."""
        own, theirs = (
            {name.removeprefix("aclnn") for name in (facts.op, facts.call) if name}
            for facts in (self._stated, other)
        )
        return bool(own & theirs)

    def give_up_messages(self, before: Clue) -> list[Clue]:
        """Those at its end, which are the reason of the failure that comes next."""
        start = len(self.clues)
        while start > 1 and self.clues[start - 1].pattern.role == "message":
            start -= 1
        given = [c for c in self.clues[start:] if is_near(c, before, _REASON_LINES)]
        del self.clues[len(self.clues) - len(given) :]
        return given

    def _is_echoed_by(self, clue: Clue) -> bool:
        kinds = clue.pattern.as_echo_of
        return any(cause.pattern.kind in kinds for cause in self.causes[:1])

    @functools.cached_property
    def cause(self) -> Clue | None:
        """The earliest step's; of several cores, the first that did not just wait."""
        if not self.causes:
            return None
        first = min(self.causes, key=lambda clue: clue.pattern.step)
        cores = self._cores if first.facts.core is not None else []
        faulty = (c for c, f in cores if not ((fault := _fault(f)) and fault.hang))
        return next(faulty, first)

    @functools.cached_property
    def message(self) -> Clue | None:
        """The operator's or the runtime's own words, where they are the reason."""
        messages = [clue for clue in self.clues if clue.pattern.role == "message"]
        if not (cause := self.cause):
            if self._family == "device":  # only those with a code add anything
                messages = [m for m in messages if _kind_of(m)]
            return next(
                (m for m in messages if _kind_of(m)), next(iter(messages), None)
            )
        earlier = (
            m
            for m in messages
            if m.line <= cause.line and (m.heads or is_near(m, cause, _REASON_LINES))
        )
        return next(earlier, None) if cause.pattern.takes_reason else None

    @property
    def main(self) -> Clue:
        coded = (clue for clue in self.clues if clue.codes and _kind_of(clue))
        return self.message or self.cause or next(coded, self.clues[0])

    @functools.cached_property
    def code(self) -> Code | None:
        known = filter(None, map(_code_of, (self.main, *self.clues)))
        return max(known, key=lambda code: bool(code.kind or code.next), default=None)

    @functools.cached_property
    def fault(self) -> Fault | None:
        return _fault(self.facts)

    @functools.cached_property
    def kind(self) -> str:
        kind = self._first_kind
        if kind != "kernel-fault":
            return kind
        if status := self.facts.status:
            return "timeout" if "timeout" in status else kind
        if self.fault:
            is_trap = self.code is not None and self.code.kind == kind
            return "timeout" if self.fault.hang and not is_trap else kind
        return "timeout" if self.code and self.code.kind == "timeout" else kind

    @functools.cached_property
    def _first_kind(self) -> str:
        if self.cause:
            return self.cause.pattern.kind
        if self.message and "tiling" in (self.message.source.file or ""):
            return "tiling-failed"
        if self.code and self.code.kind:
            return self.code.kind
        kinds = [clue.pattern.kind for clue in self.clues if clue.pattern.kind]
        telling = [kind for kind in kinds if kind != "test-failed"]
        is_test = kinds and len(kinds) == len(self.clues)
        return telling[0] if telling else "test-failed" if is_test else "runtime-error"

    @property
    def family(self) -> str:
        return table().family_of(self._first_kind)

    @functools.cached_property
    def facts(self) -> Facts:
        cause, message = self.cause, self.message
        facts = next((f for clue, f in self._cores if clue is cause), Facts())
        if message:
            facts = message.facts.filled_from(message.source.only("file", "line"))
        details = [clue for clue in self.clues if clue.pattern.role == "detail"]
        for clue in (*filter(None, [cause]), *self.causes, *details):
            own = clue.facts
            if clue is not cause:  # another core's or another error's would mislead
                others = _OF_A_CORE * (facts.core is not None)
                others += ("reason", "file", "line") * (clue.pattern.role == "cause")
                own = own._replace(**dict.fromkeys(others))
            facts = facts.filled_from(own)
        if listed := [t for clue in details for t in clue.facts.tensors or ()]:
            facts = facts._replace(
                tensors=tuple({t.name: t for t in listed[::-1]}.values())[::-1]
            )
        # A fault comes to light in a later call, whose operator is not at fault.
        taken = ("call", "status", "test") + ("op",) * (self.family != "device")
        for clue in self.clues:
            facts = facts.filled_from(clue.facts.only(*taken))
        if self.family != "device":
            for clue in filter(None, (message, *self.causes)):
                facts = facts.filled_from(clue.source.only("op", "call"))
        if self.family == "host" and cause and not cause.facts.call:
            for clue in self.clues:
                facts = facts.named_by(clue.facts).named_by(clue.source)
                if clue.source.call in (None, facts.call):
                    facts = facts.filled_from(clue.source.only("op"))
        if self._first_kind == "test-failed":
            facts = facts.filled_from(self.clues[0].facts)
        return facts.filled_from(Facts(test=self.test))

    @functools.cached_property
    def _cores(self) -> list[tuple[Clue, Facts]]:
        """Each core's report, with the line that extends it."""
        cores: list[tuple[Clue, Facts]] = []
        for clue in self.causes:
            if clue.facts.core is not None:
                cores.append((clue, clue.facts))
            elif cores and clue.pattern.step == cores[-1][0].pattern.step:
                cores[-1] = cores[-1][0], cores[-1][1].filled_from(clue.facts)
        return cores

    @property
    def core_count(self) -> int:
        return len({(facts.unit, facts.core) for _, facts in self._cores})


def _fault(facts: Facts) -> Fault | None:
    return table().fault_of(facts.fault, facts.bits)


def incidents_of(clues: Iterable[Clue]) -> list[Incident]:
    """Of one log. A line that names no process continues whichever wrote last."""
    found: list[Incident] = []
    latest: dict[str, Incident] = {}
    test = None
    for clue in clues:
        role = clue.pattern.role
        if role == "section":
            test, latest = clue.facts.test, {}
        if role in ("section", "context"):
            continue
        last = latest.get("")
        if clue.process and last and last.process not in ("", clue.process):
            last = latest.get(clue.process)
        if last and last.takes(clue):
            incident = last
        elif role == "detail":
            continue
        else:
            found.append(incident := Incident(test))
            if last and clue.pattern.takes_reason and not clue.heads:
                for message in last.give_up_messages(clue):
                    incident.add(message)
        incident.add(clue)
        latest[""] = latest[incident.process] = incident
    return found
