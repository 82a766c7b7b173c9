"""Super-kernel options, checked as CANN does, and what their dcci lists match."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from opscope.base import Problem, Severity, Task
from opscope.socs import Soc

Backend = Literal["ge", "aclgraph"]

_DCCI = ("dcci-before-kernel-start", "dcci-after-kernel-end", "dcci-disable-on-kernel")
# For each option, the pattern of its values and the same in words.
_SWITCH, _TEXT = ("0|1", "0 or 1"), ("(?s).+", "text")
_COUNT = ("[0-9]{1,18}", "a whole number")
_POWERS = "|".join(str(2**n) for n in range(1, 60))
_SHARED = {"debug-sync-all": _SWITCH, **dict.fromkeys(_DCCI, _TEXT)}
_RULES = {
    "ge": {
        **_SHARED,
        "func-align": (f"0*(0|{_POWERS})", "0 or a power of two from 2"),
        "preload-code": ("max|none|per-func", "max, none or per-func"),
        "early-start": ("0|1|2", "0, 1 or 2"),
        "split-mode": ("0*([1-9]|[1-5][0-9]|6[0-4])", "1 to 64"),
        **dict.fromkeys(("stream-fusion", "feed-sync-all"), _SWITCH),
        **dict.fromkeys(("debug-dcci-all", "profiling"), _SWITCH),
        **dict.fromkeys(("debug-aic-num", "debug-aiv-num"), _COUNT),
        **dict.fromkeys(("compile-options", "strict-scope-check"), _TEXT),
    },
    "aclgraph": {**_SHARED, "early-start": _SWITCH},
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
        elif not re.fullmatch(rule[0], value):
            yield "error", f"{name} must be {rule[1]}, not {value}"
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
