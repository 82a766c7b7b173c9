"""Super-kernel options, checked as CANN does, and what their dcci lists match."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from opscope.base import Problem, Severity, Task
from opscope.socs import Soc

Backend = Literal["ge", "aclgraph"]

_DCCI = ("dcci-before-kernel-start", "dcci-after-kernel-end", "dcci-disable-on-kernel")


@dataclass(frozen=True)
class _Rule:
    expected: str
    accepts: Callable[[str], bool]


def _one_of(*values: str) -> _Rule:
    return _Rule(f"{', '.join(values[:-1])} or {values[-1]}", values.__contains__)


def _number(expected: str, accepts: Callable[[int], bool]) -> _Rule:
    return _Rule(
        expected, lambda t: bool(re.fullmatch("[0-9]{1,18}", t)) and accepts(int(t))
    )


_SWITCH, _TEXT = _one_of("0", "1"), _Rule("text", bool)
_COUNT = _number("a whole number", lambda _: True)
_SHARED = {"debug-sync-all": _SWITCH, **dict.fromkeys(_DCCI, _TEXT)}
_RULES: dict[Backend, dict[str, _Rule]] = {
    "ge": _SHARED
    | {
        "func-align": _number(
            "0 or a power of two from 2", lambda n: n != 1 and not n & n - 1
        ),
        "preload-code": _one_of("max", "none", "per-func"),
        "early-start": _one_of("0", "1", "2"),
        "split-mode": _number("1 to 64", lambda n: 1 <= n <= 64),
        "stream-fusion": _SWITCH,
        "feed-sync-all": _SWITCH,
        "debug-dcci-all": _SWITCH,
        "profiling": _SWITCH,
        "debug-aic-num": _COUNT,
        "debug-aiv-num": _COUNT,
        "compile-options": _TEXT,
        "strict-scope-check": _TEXT,
    },
    "aclgraph": _SHARED | {"early-start": _SWITCH},
}


@dataclass(frozen=True)
class DcciMatch:
    option: str
    pattern: str
    matches: tuple[str, ...]


@dataclass(frozen=True)
class SuperKernelCheck:
    options: dict[str, str]
    dcci: tuple[DcciMatch, ...]
    problems: tuple[Problem, ...]


def check_super_kernel(
    text: str,
    backend: Backend,
    soc: Soc,
    op_type: str,
    kernel_names: Sequence[str],
    *,
    task: Task,
) -> SuperKernelCheck:
    """GE lists operator types; aclgraph lists patterns for whole kernel names."""
    options: dict[str, str] = {}
    findings = list(_read(text, backend, options))
    if not soc.super_kernel:
        findings.append(("warning", f"{soc.name} has no super kernels"))
    dcci = []
    for option in _DCCI:
        for pattern in filter(None, map(str.strip, options.get(option, "").split(","))):
            task.check()
            matches = [op_type] if pattern == op_type else []
            if backend == "aclgraph":
                matches = list(_matching(pattern, kernel_names, findings))
            elif not pattern.isidentifier():
                message = f"{pattern} is taken as an operator type, not as a pattern"
                findings.append(("warning", message))
            dcci.append(DcciMatch(option, pattern, tuple(matches)))
    problems = (Problem(*finding, rule="super-kernel") for finding in findings)
    return SuperKernelCheck(options, tuple(dcci), tuple(problems))


def _read(
    text: str, backend: Backend, options: dict[str, str]
) -> Iterator[tuple[Severity, str]]:
    for pair in filter(None, map(str.strip, text.strip().strip('"').split(":"))):
        name, equals, value = map(str.strip, pair.partition("="))
        name = name.replace("_", "-") if backend == "aclgraph" else name
        rule = _RULES[backend].get(name)
        if not equals:
            yield "warning", f"{pair} is not name=value, and is skipped"
        elif not rule and backend == "aclgraph":
            yield "note", f"{name} is skipped by the aclgraph backend"
        elif not name or not value:
            yield "error", f"{pair} lacks a name or a value"
        elif not rule:
            yield "error", f"{name} is not a super-kernel option"
        elif name in options:
            yield "error", f"{name} is set twice"
        elif not rule.accepts(value):
            yield "error", f"{name} must be {rule.expected}, not {value}"
        else:
            options[name] = value


def _matching(
    pattern: str, names: Sequence[str], findings: list[tuple[Severity, str]]
) -> Iterator[str]:
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        hint = "; for any text write .*" if pattern.startswith("*") else ""
        findings.append(("error", f"{pattern} is not a pattern: {error}{hint}"))
        return
    if set(pattern) & set("[](){}+?|\\^$"):
        message = f"in {pattern}, the kernel's own compile knows only . and *"
        findings.append(("warning", message))
    yield from filter(expression.fullmatch, names)
