"""Folds repeats and echoes into the failure that they tell of, and ranks the rest."""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from opscope.errorlog._facts import Facts
from opscope.errorlog._incidents import NEAR_LINES, Incident, is_near
from opscope.errorlog._lines import Clue

MAX_FAILURES = 200

_IDENTITY = ("op", "key", "soc", "fault", "file", "line", "required", "library", "at")
_NOT_THE_USERS = re.compile(
    r"/(?:tikcpp|tikcfw|ascend-toolkit|ccec_compiler|(?:x86_64|aarch64)-linux"
    r"|site-packages|include/c\+\+|kernel_meta\w*)/"
    r"|^/usr/(?:local/)?(?:include|lib|Ascend)"
)
_NUMBER = re.compile(r"0x\w+|\d+")


@dataclass
class Failure:
    """`incident` tells the most of it; `repeats` and `echoes` are folded into it."""

    incident: Incident
    facts: Facts
    first: Clue
    repeats: list[Incident] = field(default_factory=list)
    echoes: list[Incident] = field(default_factory=list)

    @property
    def follows(self) -> bool:
        """Whether it is more often the result of another failure than a cause."""
        own = self.incident
        entry = own.cause.pattern if own.cause else own.code
        return _is_vague(own) or bool(entry and entry.follows)

    @property
    def is_warning(self) -> bool:
        """Whether no line reports it as an error."""
        return all(i.is_warning for i in (self.incident, *self.repeats, *self.echoes))


def _is_vague(incident: Incident) -> bool:
    """Whether it says only that something failed."""
    message = incident.message
    if incident.cause or not message:
        return not incident.cause
    if incident.family == "device":  # the runtime's many words for a failed task
        return not (incident.code and incident.code.follows and message.heads)
    return not (message.heads or incident.family)


@functools.lru_cache(4 * MAX_FAILURES)
def _identity(facts: Facts) -> Facts:
    """Ranks differ in their numbers, and each compile has a folder of its own."""
    return facts.only(*_IDENTITY)._replace(
        reason=facts.reason and _NUMBER.sub("", facts.reason),
        file=facts.file and facts.file.rpartition("/")[2],
        kernel=None if facts.op else facts.kernel,
        tensors=facts.tensors and tuple(t._replace(shape=None) for t in facts.tensors),
    )


def _test_name(test: str | None) -> str | None:
    """pytest heads a section with ``Class.test``, and lists ``file::Class::test``."""
    return test and test.split(".py::")[-1].replace("::", ".")


def _is_repeat(incident: Incident, failure: Failure) -> bool:
    own, theirs = _identity(incident.facts), _identity(failure.facts)
    if incident.kind != failure.incident.kind or own.contradicts(
        theirs, *Facts._fields
    ):
        return False
    if incident.family != "device" and not (own.op and theirs.op):
        return own == theirs and not incident.facts.contradicts(failure.facts, "call")
    return _says(incident) == _says(failure.incident)


def _says(incident: Incident) -> str:
    entry = incident.cause.pattern if incident.cause else incident.code
    return entry.says if entry else ""


def _repeat(failure: Failure, incident: Incident) -> None:
    """The report that tells the most stands for all."""
    own, facts, other = failure.incident, failure.facts, incident.facts
    # A process's dump of the operands may lie far from its fault, or in another file.
    completes = (
        incident.process == own.process
        and bool(facts.op and other.op)
        and (facts.core is None) != (other.core is None)
    )
    if own.is_warning and not incident.is_warning:
        failure.first = incident.main
    if (own.is_warning, _worth(other)) > (incident.is_warning, _worth(facts)):
        failure.incident, incident, facts, other = incident, own, other, facts
    failure.facts = facts.filled_from(other) if completes else facts
    (failure.echoes if completes else failure.repeats).append(incident)


def _worth(facts: Facts) -> tuple[bool, ...]:
    return (
        bool(facts.op),
        facts.core is not None,
        bool(facts.tensors),
        bool(facts.reason),
    )


def _distance(incident: Incident, failure: Failure) -> tuple[bool, bool, int]:
    start, end = incident.clues[0], incident.clues[-1]
    return min(
        (
            other.clues[0].log != start.log,
            "" not in (pair := (other.process, incident.process)) and len({*pair}) > 1,
            max(other.clues[0].line - end.line, start.line - other.clues[-1].line, 0),
        )
        for other in (failure.incident, *failure.repeats[:16], *failure.repeats[-16:])
    )


def _is_echo(incident: Incident, failure: Failure) -> bool:
    own, cause = incident.facts, failure.incident
    if cause.is_warning and not incident.is_warning:
        return cause.is_about(own)
    if own.test:
        tests = {_test_name(i.facts.test) for i in (cause, *failure.repeats)} - {None}
        if tests or incident.kind == "test-failed":
            return _test_name(own.test) in tests
    elsewhere, _, lines = _distance(incident, failure)
    is_close = not elsewhere and lines <= NEAR_LINES
    if cause.family == "device":
        is_later = elsewhere or incident.clues[0].line > failure.first.line
        return incident.family == "device" or (
            not incident.family and (is_later or is_close)
        )
    if incident.family not in ("", cause.family):
        return False
    if own.contradicts(failure.facts, "call") and (own.call or "").startswith("aclnn"):
        return False
    named = (own.call or "").removeprefix("aclnn")
    is_named = named and (own.call == failure.facts.call or named == failure.facts.op)
    is_bare = not (incident.message or own.call or incident.code)
    return bool(is_close or is_named or is_bare or incident.family == "build")


def _absorb(failure: Failure, incident: Incident) -> None:
    failure.echoes.append(incident)
    own = incident.facts
    if own.test and _test_name(own.test) == _test_name(failure.facts.test):
        failure.facts = failure.facts._replace(test=own.test)
    if is_near(incident.clues[-1], failure.incident.clues[0]):
        failure.facts = failure.facts.filled_from(own.only("call"))
        cause = failure.incident.cause
        if failure.incident.family == "host" and cause and not cause.facts.call:
            failure.facts = failure.facts.named_by(own)


def _with_context(failure: Failure, context: Sequence[Clue]) -> None:
    """Other lines name the SoC, and the operator whose tiling chose this very key."""
    main = failure.incident.main
    at = bisect.bisect(context, (main.log, main.line), key=_position)
    nearby = sorted(
        context[max(at - 50, 0) : at + 50], key=lambda c: abs(c.line - main.line)
    )
    for clue in nearby:
        facts, own = clue.facts.filled_from(clue.source.only("op")), failure.facts
        if clue.log != main.log:
            continue
        if facts.soc:
            failure.facts = own.filled_from(facts.only("soc"))
        elif facts.key == own.key and failure.incident.kind == "missing-key":
            failure.facts = own.filled_from(facts.only("op"))


def _with_caller(failure: Failure, traces: Sequence[Clue]) -> None:
    """clang lists who instantiated a template after its error, and gcc before it."""
    main = failure.incident.main
    start = bisect.bisect_left(traces, (main.log, main.line), key=_position)
    end = bisect.bisect(traces, (main.log, main.line), key=_position)
    at = next((i for i in range(start, end) if traces[i].text == main.text), None)
    if at is None:
        return
    after = itertools.takewhile(lambda c: c.pattern.step > 0, traces[at + 1 :])
    before = itertools.takewhile(lambda c: c.pattern.step < 0, traces[:at][::-1])
    for clue in (*[*before][::-1], *after):  # the innermost first
        file, line = clue.facts.file, clue.facts.line
        if file and line and clue.log == main.log and not _NOT_THE_USERS.search(file):
            failure.facts = failure.facts._replace(caller=(file, line))
            return


def _position(clue: Clue) -> tuple[int, int]:
    return clue.log, clue.line


def fold(
    incidents: Sequence[Incident], context: Sequence[Clue]
) -> tuple[list[Failure], int]:
    """The failures, root causes first, and how many more were left out."""
    failures: list[Failure] = []
    seen: dict[object, Failure | None] = {}
    left_out = 0
    for incident in sorted(incidents, key=lambda i: (_is_vague(i), not i.family)):
        facts, home = incident.facts, None
        is_full = len(failures) == MAX_FAILURES
        if _is_vague(incident) and not is_full:
            hosts = [f for f in failures if _is_echo(incident, f)]
            if hosts:
                _absorb(min(hosts, key=lambda f: _distance(incident, f)), incident)
                continue
        label = incident.kind, _says(incident), _identity(facts), facts.call
        label += (facts.test,) * (incident.kind == "test-failed")  # type: ignore[assignment]
        if label not in seen and incident.kind != "test-failed" and not is_full:
            seen[label] = next((f for f in failures if _is_repeat(incident, f)), None)
        if home := seen.get(label):
            _repeat(home, incident)
        elif not is_full:
            failures.append(failure := Failure(incident, facts, incident.main))
            seen[label] = failure
        else:
            left_out += 1
    traces = [clue for clue in context if clue.pattern.kind == "compile-failed"]
    context = [clue for clue in context if not clue.pattern.kind]
    for failure in failures:
        _with_context(failure, context)
        _with_caller(failure, traces)
    is_timed = all(
        f.first.time is not None for f in failures if not (f.follows or f.is_warning)
    )
    failures.sort(
        key=lambda f: (
            f.is_warning,
            f.follows,
            f.incident.kind == "test-failed",
            (f.first.time or 0) if is_timed and not f.follows else 0,
            f.first.log,
            f.first.line,
        )
    )
    return failures, left_out
