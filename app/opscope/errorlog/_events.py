"""A failure as a record, and in words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opscope.errorlog._facts import Facts
from opscope.errorlog._folding import Failure
from opscope.errorlog._lines import Clue
from opscope.errorlog._table import table

MAX_ECHOES = 200  # that are kept; all are counted

_MAX_TEXT = 400
_OPTIONAL = re.compile(r"<([^<>]*)>|\{\w+\}")
_FIELD = re.compile(r"\{(\w+)\}")
_UNNAMED = (
    "The log does not name the kernel: look for 'fault kernel_name' in "
    "~/ascend/log/debug/plog, or rerun with ASCEND_LAUNCH_BLOCKING=1 so that the "
    "failing call itself raises."
)


class LogLine(NamedTuple):
    path: Path
    number: int
    text: str


@dataclass(frozen=True)
class Event:
    """One failure. `lines` state it, and `echoes` repeat it or follow from it.

    It `follows` if it is of a sort that usually results from a failure elsewhere.
    """

    kind: str
    at: LogLine
    facts: Facts
    summary: str
    next: str
    codes: tuple[tuple[str, str], ...]  # each with its meaning, if that is known
    lines: tuple[LogLine, ...]
    echoes: tuple[LogLine, ...]
    echo_count: int
    reports: int
    core_count: int
    follows: bool
    is_warning: bool
    around: tuple[LogLine, ...] = ()

    def stated(self) -> list[tuple[str, str]]:
        """What the log states, as rows."""
        facts, words = self.facts, _words(self.facts)
        others = f", and {self.core_count - 1} more" * (self.core_count > 1)
        is_own = bool(facts.op) and str(facts.op) in (facts.call or "")
        is_late = table().family_of(self.kind) == "device" and not is_own
        rows = {
            "Operator": facts.op,
            "Kernel": facts.kernel if facts.kernel != facts.op else None,
            "Surfaced in" if is_late else "Call": facts.call,
            "Key": words.get("key"),
            "Tensors": words.get("tensors"),
            "SoC": facts.soc,
            "Device": words.get("device"),
            "Core": "core" in words and words["core"] + others,
            "Block": words.get("block"),
            "Blocks": words.get("block_dim"),
            "PC offset": words.get("pc"),
            "The core says": facts.fault,
            "Place": facts.file and f"{facts.file}:{facts.line}",
            "Requested at": facts.caller and "{}:{}".format(*facts.caller),
            "Test": facts.test,
            **{
                f"Code {code}": means or "not in the table"
                for code, means in self.codes
            },
            "Folded": self.echo_count and self._folded(),
        }
        return [(name, value) for name, value in rows.items() if value]

    def _folded(self) -> str:
        lines = f"{self.echo_count:,} line{'s' * (self.echo_count > 1)} of echoes"
        return lines + f"; it is reported {self.reports:,} times" * (self.reports > 1)


def _words(facts: Facts) -> dict[str, str]:
    words = {n: str(v)[:_MAX_TEXT] for n, v in facts._asdict().items() if v is not None}
    if facts.tensors:
        words["tensors"] = ", ".join(map(str, facts.tensors[:40]))
    if facts.supported:
        words["supported"] = ", ".join(facts.supported)
    if facts.core is not None:
        words["core"] = f"{facts.unit or 'AI'} core {facts.core}"
    if facts.pc is not None:
        words["pc"] = f"{facts.pc:#x}"
    if facts.file:
        words["place"] = f"{facts.file.rpartition('/')[2]}:{facts.line}"
    if facts.caller:
        words["caller"] = f"{facts.caller[0].rpartition('/')[2]}:{facts.caller[1]}"
    if facts.required and facts.capacity is not None:
        words["required"], words["capacity"] = (
            f"{facts.required:,}",
            f"{facts.capacity:,}",
        )
        words["share"] = f"{max(100 * facts.capacity // facts.required, 1)}%"
    name = facts.op or facts.kernel
    words["who"] = name or facts.own_call or "An operator"
    words["kernel_or_who"] = f"Kernel {name}" if name else "A kernel"
    words["call_or_cann"] = facts.op or facts.call or "A call to CANN"
    return words


def _filled(template: str, words: Mapping[str, str]) -> str:
    """In one pass, so that nothing in a log's text is taken for a field."""

    def fill(part: re.Match[str]) -> str:
        text = part[1] or part[0]
        if not all(name in words for name in _FIELD.findall(text)):
            return ""
        return _FIELD.sub(lambda name: words[name[1]], text)

    return _OPTIONAL.sub(fill, template)


def _lines(clues: Iterable[Clue], paths: Sequence[Path]) -> list[LogLine]:
    unique = dict.fromkeys((clue.log, clue.line, clue.text) for clue in clues)
    ordered = sorted(unique, key=lambda line: line[:2])
    return [LogLine(paths[log], number, text) for log, number, text in ordered]


def event_of(failure: Failure, paths: Sequence[Path]) -> Event:
    own, facts = failure.incident, failure.facts
    if not facts.op and own.family == "host" and (facts.call or "").startswith("aclnn"):
        facts = facts._replace(op=str(facts.call).removeprefix("aclnn"))
    kind, entry = table().kinds[own.kind], own.cause.pattern if own.cause else own.code
    others = (*failure.repeats, *failure.echoes)
    clues = [clue for incident in (own, *others) for clue in incident.clues]
    codes = list(dict.fromkeys(code for clue in clues for code in clue.codes))
    codes = [code for code in codes if not code.endswith("9999")] or codes[:1]
    meanings = {
        c: known.means if (known := table().codes.get(c)) else "" for c in codes
    }

    words = _words(facts)
    if own.fault:
        words["fault"] = own.fault.means
    if not own.cause and (not facts.reason or own.family == "device"):
        told = [f"{c}: {means}" for c, means in meanings.items() if means]
        if told and not codes[0].endswith("9999"):
            words["meaning"] = told[0]
        elif facts.status:
            words["meaning"] = facts.status
    summary = _filled((entry and entry.says) or kind.says, words)
    if facts.test and own.kind != "test-failed":
        summary += f", in {facts.test[:_MAX_TEXT]}"
    if failure.is_warning:
        summary += " (only a warning)"
    steps = [(own.fault and own.fault.next) or (entry and entry.next) or kind.next]
    is_usual = not (entry and entry.says)
    if own.family == "device" and is_usual and not (facts.op or facts.kernel):
        steps = [_UNNAMED, *steps[: bool(own.cause)]]

    stating = [
        own.main,
        *own.causes,
        *(c for c in own.clues if c.pattern.role == "detail"),
    ]
    lines = _lines(stating, paths)
    shown = set(lines)
    echoes = [line for line in _lines(clues, paths) if line not in shown]
    return Event(
        own.kind,
        _lines([own.main], paths)[0],
        facts,
        summary,
        " ".join(_filled(step, words) for step in steps),
        tuple(meanings.items())[:6],
        tuple(lines[:MAX_ECHOES]),
        tuple(echoes[:MAX_ECHOES]),
        len(echoes),
        1 + len(failure.repeats),
        own.core_count,
        failure.follows,
        failure.is_warning,
    )
