"""A check's result as an outcome: its faults by cause, and any doubt of them."""

from collections.abc import Iterator

import numpy as np

from opscope.check import CheckedOutput, Result
from opscope.chip import Breach
from opscope.tensors import Array, dtype_of, to_numbers
from opscope.tools.sweep._records import Cause, Fault, Outcome

_GROSS = 0.05  # of the largest value
_ROUNDINGS = 64


def _faults(result: Result, timeout: float | None) -> Iterator[Fault]:
    if error := result.failure:
        is_unbuilt = (
            result.compiled.failed_stage if result.compiled else result.kernel.failure
        )
        kind = "compile" if is_unbuilt else "crash"
        yield Fault(kind, Cause(kind, str(error.path or ""), error.line), error.message)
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
        if is_endless:  # it is stopped at any line of its loop
            cause = Cause("endless", cause.file)
        yield Fault(kind, cause, hazard.summary, timeout if is_endless else None)
    for at, found in wrong.items():
        cause = Cause(f"wrong {at}", str(found.path or ""), found.line)
        yield Fault("mismatch", cause, found.summary)
    for found in result.findings:
        if found.kind in ("wrong-pass", "repeats") and found.verdict == "fail":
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
    return Outcome(
        "unchecked" if result.verdict == "inconclusive" else result.verdict,
        tuple(_faults(result, timeout)) if result.verdict == "fail" else (),
        result.reason,
        result.values_checked and result.verdict != "inconclusive",
        tuple(_tiles(result)),
        tuple(_kinds(result)),
        bool(result.run and result.run.finished),
    )


def _wrong_outputs(result: Result) -> list[CheckedOutput]:
    """If nothing but values is wrong."""
    wrong = [f for f in result.findings if f.verdict == "fail"]
    if any(f.kind != "mismatch" for f in wrong):
        return []
    return [result.outputs[f.output] for f in wrong if f.output is not None]


def _largest(*arrays: Array) -> float:
    sizes = (np.abs(to_numbers(x)) for x in arrays if dtype_of(x).is_float)
    return max((float(s[np.isfinite(s)].max(initial=0)) for s in sizes), default=0.0)


def may_be_rounding(result: Result) -> bool:
    """Whether the errors are small beside the inputs, as when a few terms cancel."""

    def is_small(output: CheckedOutput) -> bool:
        found, dtype = output.comparison, dtype_of(output.actual)
        room = (
            _ROUNDINGS * dtype.epsilon * _largest(output.golden, *result.golden.inputs)
        )
        return dtype.is_float and not found.non_finite and found.max_abs_error <= room

    outputs = _wrong_outputs(result)
    return bool(outputs) and all(map(is_small, outputs))


def is_doubtful(result: Result) -> bool:
    """For odd input values, which a reference's formula may take no better.

    Only a gross error counts, where the reference has a number. One that has made NaN
    of finite inputs proves nothing.
    """
    inputs, outputs = result.golden.inputs, _wrong_outputs(result)
    if not outputs:  # a hazard, unless an integer that was no data has led to it
        return not any(dtype_of(x).is_float for x in inputs)

    def is_gross(output: CheckedOutput) -> bool:
        if not dtype_of(output.golden).is_float:
            return True
        wanted, got = to_numbers(output.golden), to_numbers(output.actual)
        odd = np.zeros(wanted.shape, bool)
        for x in (to_numbers(x) for x in inputs if x.shape == wanted.shape):
            odd |= ~np.isfinite(x)
        if (np.isnan(wanted) & ~odd).any():
            return False
        with np.errstate(all="ignore"):
            near = np.abs(got - wanted) <= _GROSS * max(_largest(output.golden), 1)
        return bool((~near & (got != wanted) & ~np.isnan(wanted)).any())

    return not any(map(is_gross, outputs))
