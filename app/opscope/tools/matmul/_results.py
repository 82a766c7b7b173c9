"""What became of a case, and the check that decides it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from opscope.tensors import Array, to_float64
from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._data import CaseData

Status = Literal["passed", "mismatch", "cannot-compile", "run-error"]

STATUS_WORDS: dict[Status, str] = {
    "passed": "passed",
    "mismatch": "wrong",
    "cannot-compile": "cannot compile",
    "run-error": "failed to run",
}


@dataclass(frozen=True)
class MatmulResult:
    """`compile_seconds` is this case's equal share of its batch's compile time.

    `actual` is kept only where it has the expected shape and other values.
    """

    case: MatmulCase
    device: str
    status: Status
    message: str = ""
    compile_seconds: float = 0.0
    run_seconds: float = 0.0
    actual: Array | None = field(default=None, compare=False, repr=False)

    @property
    def passed(self) -> bool:
        return self.status == "passed"


def judge(data: CaseData, outputs: Sequence[Array]) -> tuple[Status, str, Array | None]:
    """Check the count, the shape, the type and every element of a device's outputs."""
    expected = data.expected
    if len(outputs) != 1:
        return "mismatch", f"{len(outputs)} results instead of one", None
    (actual,) = outputs
    if actual.shape != expected.shape:
        shapes = f"{list(actual.shape)}, not {list(expected.shape)}"
        return "mismatch", f"the result's shape is {shapes}", None
    if actual.dtype != expected.dtype:
        types = f"{actual.dtype}, not {expected.dtype}"
        return "mismatch", f"the result's type is {types}", None
    if np.array_equal(actual, expected):
        return "passed", "", None
    got, wanted = to_float64(actual), to_float64(expected)
    error = np.abs(got - wanted)
    wrong = ~(error <= (0 if data.tolerance is None else data.tolerance))  # NaN too
    if not wrong.any():
        rounded = f"{np.count_nonzero(error):,} of {error.size:,} elements"
        return "passed", f"{rounded} rounded, by up to {error.max():g}", actual
    row, column = np.unravel_index(np.argmax(wrong), wrong.shape)
    message = (
        f"{np.count_nonzero(wrong):,} of {wrong.size:,} elements are wrong; the first, "
        f"[{row}, {column}], is {got[row, column]:.10g} instead of "
        f"{wanted[row, column]:.10g}"
    )
    return "mismatch", message, actual


def tally(results: Iterable[MatmulResult]) -> str:
    """For example, ``12 passed, 2 wrong``."""
    counts = Counter(result.status for result in results)
    return ", ".join(f"{counts[s]:,} {w}" for s, w in STATUS_WORDS.items() if counts[s])
