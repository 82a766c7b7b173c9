"""Where a toolchain is known to compute something other than what was asked for."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.golden._graph import full_name, producer
from opscope.interpret.torch import TABLE
from opscope.mlir.ir import Operation
from opscope.tensors import Array, dtype_of


@dataclass(frozen=True)
class Approximation:
    """`bound` is the largest absolute error of the op's result.

    `substitute` is the form that is computed, where that can be said.
    """

    summary: str
    applies: Callable[[Operation], bool]
    bound: float
    substitute: Callable[[Array], Any] | None = None

    def __str__(self) -> str:
        return f"{self.summary}, which is up to {self.bound:.2g} from the exact form"


def _is_exact_gelu(op: Operation) -> bool:
    form = producer(op.operands[1]) if op.name == "torch.aten.gelu" else None
    return form is not None and form.attributes.get("value") == "none"


_NEAR_ZERO = re.compile(r"\.(a?(sin|tan)h|expm1|log1p)$")

APPROXIMATIONS: Mapping[str, tuple[Approximation, ...]] = {
    "ascend": (
        Approximation(
            "the Ascend compiler computes GELU by its tanh approximation",
            _is_exact_gelu,
            5e-4,
            lambda x: TABLE["torch.aten.gelu"].function(x, "tanh"),
        ),
        Approximation(
            "the Ascend compiler computes tanh, sinh, expm1, log1p and their inverses "
            "from exp and log, as in (exp(2x) - 1) / (exp(2x) + 1)",
            lambda op: bool(_NEAR_ZERO.search(full_name(op))),
            5e-7,
        ),
    ),
}


@dataclass(frozen=True)
class Substitution:
    """Runs a kernel with each approximated op off by `share` of its bound.

    A `share` of None takes the substitute, or else errors of either sign.
    """

    rows: Sequence[Approximation]
    share: float | None

    def disturbed(self, values: Any, dtype: np.dtype[Any]) -> Any:
        return values

    def changed(self, op: Operation, operands: Sequence[Any], result: Array) -> Array:
        row = next((row for row in self.rows if row.applies(op)), None)
        if row is None or dtype_of(result).kind != "float":
            return result
        share: Any = self.share
        if share is None and row.substitute:
            return np.asarray(row.substitute(operands[0])).astype(result.dtype)
        if share is None:
            share = np.random.default_rng(0).choice((-1, 1), result.shape)
        moved = result.astype(np.float64) + share * row.bound
        return np.asarray(moved).astype(result.dtype)
