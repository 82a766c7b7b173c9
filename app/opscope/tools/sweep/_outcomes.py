"""A check's result as an outcome: its faults by cause, and any doubt of them."""

from collections.abc import Iterator

import msgspec
import numpy as np

from opscope.base import OpscopeError, Task
from opscope.check import Result, ScriptResult
from opscope.chip import Breach
from opscope.tensors import dtype_of
from opscope.tools.sweep._doubts import ill_conditioned, merely_odd
from opscope.tools.sweep._records import Cause, Fault, Outcome

_REFUSALS = ("ValueError", "NotImplementedError")


def _script_faults(result: ScriptResult) -> Iterator[Fault]:
    for found in (f for f in result.findings if f.verdict == "fail"):
        if kind := {"failure": "crash", "assert": "mismatch"}.get(found.kind):
            cause = Cause(found.kind, str(found.path or ""), found.line)
            yield Fault(kind, cause, found.summary)


def _refusal(result: Result) -> str:
    """A function refuses as a tiling function does: before it has launched anything."""
    if isinstance(result, ScriptResult) and not result.launches:
        for failure in result.failures:
            if failure.cause == "assert" or failure.message.startswith(_REFUSALS):
                return str(OpscopeError(failure.message, failure.path, failure.line))
    return ""


def _faults(result: Result, timeout: float | None) -> Iterator[Fault]:
    if error := result.failure:
        is_unbuilt = (
            result.compiled.failed_stage if result.compiled else result.kernel.failure
        )
        kind = "compile" if is_unbuilt else "crash"
        yield Fault(kind, Cause(kind, str(error.path or ""), error.line), error.message)
    elif isinstance(result, ScriptResult):
        yield from _script_faults(result)
    wrong = {
        f.output: f
        for f in result.findings
        if f.kind == "mismatch" and f.verdict == "fail"
    }
    outputs = {f"GM {name}": at for at, name in enumerate(result.golden.output_names)}
    for hazard in sorted(result.hazards, key=lambda h: h.breach is Breach.NEVER_STORED):
        site, kind = hazard.site, str(hazard.kind)
        cause = Cause(kind, str(site.path or ""), site.line)
        if hazard.breach is Breach.NEVER_STORED and hazard.access.bytes:
            at = outputs.get(hazard.access.bytes.memory)
            kind = "mismatch" if wrong.pop(at, None) else kind
            # With no store at all, its line says nothing of the cause.
            cause = Cause(
                f"unwritten {at}", cause.file, site.line if site.core else None
            )
        is_endless = hazard.breach is Breach.ENDLESS
        cause = cause._replace(what="endless") if is_endless else cause
        yield Fault(kind, cause, hazard.summary, timeout if is_endless else None)
    for at, found in wrong.items():
        cause = Cause(f"wrong {at}", str(found.path or ""), found.line)
        yield Fault("mismatch", cause, found.summary)
    for found in result.findings:
        if (
            found.kind in ("wrong-pass", "front-end", "repeats")
            and found.verdict == "fail"
        ):
            yield Fault(found.kind, Cause(found.kind, "", found.stage), found.summary)


def _tiles(result: Result) -> Iterator[int]:
    for tiling in (output.context.tiling for output in result.outputs):
        for edges in tiling.tile_edges.values() if tiling else ():
            yield from np.diff(edges).max(initial=0, keepdims=True).tolist()


def _kinds(result: Result) -> Iterator[str]:
    golden, options = result.golden, result.case.golden_options
    alike = len({(x.shape, x.dtype) for x in golden.inputs}) == 1 and all(
        y.shape == golden.inputs[0].shape for y in golden.outputs
    )
    for at, (name, x) in enumerate(zip(golden.input_names, golden.inputs, strict=True)):
        kind, spec = dtype_of(x).kind, options.tensors.get(name.lstrip("%"), "]")
        is_own = any(options.inputs[at:][:1]) or not spec.endswith("]")
        is_data = kind == "float" or (alike and kind in ("int", "uint"))
        yield kind if is_data and not (is_own or any(options.distributions)) else ""


def outcome_of(result: Result, timeout: float | None) -> Outcome:
    if reason := _refusal(result):
        return Outcome("refused", reason=reason)
    return Outcome(
        "unchecked" if result.verdict == "inconclusive" else result.verdict,
        tuple(_faults(result, timeout)) if result.verdict == "fail" else (),
        result.reason,
        result.values_checked and result.verdict != "inconclusive",
        tuple(_tiles(result)),
        tuple(_kinds(result)),
        bool(result.run and result.run.finished) or isinstance(result, ScriptResult),
    )


def without_doubts(
    outcome: Outcome, result: Result, is_odd: bool, task: Task
) -> Outcome:
    """A failure that has nothing else is itself a doubt."""
    outputs = merely_odd(result) if is_odd else ill_conditioned(result, task)
    excused = {f"wrong {at}" for at in outputs}
    sure = [fault for fault in outcome.faults if fault.cause.what not in excused]
    if is_odd and not any(dtype_of(x).is_float for x in result.golden.inputs):
        # One of the integers may have been an index after all.
        sure = [fault for fault in sure if fault.kind == "mismatch"]
    change = msgspec.structs.replace
    return (
        change(outcome, faults=tuple(sure)) if sure else change(outcome, status="doubt")
    )
