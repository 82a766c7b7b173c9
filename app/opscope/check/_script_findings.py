"""The judge's findings on a script. Its own asserts accuse the kernel; each launch's
findings accuse the kernel, the adapter or a pass."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import replace

from opscope.base import Verdict
from opscope.check._result import Finding
from opscope.check._script_result import CheckedLaunch, ScriptResult, describe_failure
from opscope.sources.python import Failure

_TESTS_FAILED, _NO_TESTS = 1, 5  # pytest's statuses


def what_the_script_passed(result: ScriptResult) -> str:
    count, tests = len(result.launches), result.tests.get("passed")
    launches = f"{count:,} launch{'es' * (count != 1)} with no hazard"
    if not result.values_checked:
        return f"{launches}; values not checked, as the script asserts nothing of them"
    if tests:
        return f"{launches}, and {tests:,} test{' passes' if tests == 1 else 's pass'}"
    held = (
        "the script's own asserts hold" if result.asserted else "the references match"
    )
    return f"{launches}, and {held}"


def _launches(result: ScriptResult) -> Iterator[Finding]:
    """Each finding once, under the first launch that has it."""
    seen = set()
    for at, launch in enumerate(result.launches):
        if not launch.compiles and result.expects_errors(launch):
            continue
        for run in (launch, *(c for c in launch.configs if c.compiles)):
            name = run.name + f" with {run.config}" * bool(run.config)
            for found in run.findings:
                is_placed = found.kind != "mismatch" and found.line
                key = (
                    found.kind,
                    (found.path, found.line) if is_placed else found.summary,
                )
                is_told = run.verdict != "pass" or found.kind == "note"
                if is_told and (run.name, key) not in seen:
                    seen.add((run.name, key))
                    yield replace(found, summary=f"{name}: {found.summary}", launch=at)


def _failures(result: ScriptResult) -> Iterator[Finding]:
    last = {launch.test: at for at, launch in enumerate(result.launches)}
    for failure in result.failures:
        at, said = last.get(failure.test), describe_failure(failure)
        own = [launch for launch in result.launches if launch.test == failure.test]
        said = f"{failure.test.partition('::')[2]}: {said}".removeprefix(": ")
        place = failure.path, failure.line
        if failure.cause == "assert" and at is not None:
            yield Finding(
                "assert", "fail", f"its own assert fails: {said}", *place, launch=at
            )
            if all(launch.verdict == "pass" for launch in own):
                yield from _accused(result.launches[at], failure, at)
        elif failure.cause != "launch":
            verdict: Verdict = "inconclusive" if failure.cause == "unusable" else "fail"
            yield Finding("failure", verdict, said, *place)
    if result.exit not in (0, _TESTS_FAILED, _NO_TESTS) and not result.failures:
        said = "".join(line for line in result.printed[-8:] if "error" in line.lower())
        yield Finding(
            "failure", "inconclusive", f"pytest exits with {result.exit}: {said}"
        )


def _accused(launch: CheckedLaunch, failure: Failure, at: int) -> Iterator[Finding]:
    heard = launch.details.get("reference") == "triton-interpreter"
    summary = (
        f"{launch.name} is compiled faithfully, so no pass is at fault"
        + (", and Triton's interpreter computes the same" if heard else "")
        + ": look at the kernel, its arguments and the script's reference."
    )
    summary += "".join(f" It never uses {name}." for name in _unused(launch))
    yield Finding("remark", "pass", summary, *launch.definition, launch=at)


def _unused(launch: CheckedLaunch) -> list[str]:
    file, line = launch.definition
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef) and node.lineno == line:
                used = {n.id for n in ast.walk(node) if isinstance(n, ast.Name)}
                return [a.arg for a in node.args.args if a.arg not in used]
    return []


def _unchecked(result: ScriptResult) -> Iterator[Finding]:
    outputs = {name for launch in result.launches for name in launch.outputs}
    reasons = [
        f"no launch stores to {name}, so --expect checked nothing; they store to "
        f"{', '.join(sorted(outputs)) or 'nothing'}"
        for name in result.case.golden_options.expect.keys() - outputs
    ]
    if not result.launches:
        what = "it launches no Triton kernel, and has no Model with get_inputs"
        if result.tests or result.exit == _NO_TESTS:
            counts = (f"{count} {outcome}" for outcome, count in result.tests.items())
            what = (
                f"no test launches a Triton kernel ({', '.join(counts) or 'none ran'})"
            )
        reasons = [f"{what}, so nothing was checked"]
    elif not outputs:
        reasons = ["no launch stores anything, so nothing was checked"]
    if not result.failures:
        yield from (Finding("unchecked", "inconclusive", reason) for reason in reasons)
    yield from (Finding("note", "pass", remark) for remark in result.remarks)


SCRIPT_SOURCES = (_launches, _failures, _unchecked)
