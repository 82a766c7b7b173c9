"""The torch dialect on NumPy, with PyTorch's semantics on the CPU."""

# Importing a family enters its ops in the table.
from opscope.interpret.torch import (  # noqa: F401
    _activations,
    _arithmetic,
    _casts,
    _convolution,
    _creation,
    _functions,
    _indexing,
    _joins,
    _logic,
    _losses,
    _norms,
    _pooling,
    _products,
    _reductions,
    _resampling,
    _scalars,
    _sorting,
    _views,
)
from opscope.interpret.torch._binding import (
    CONSTANTS,
    OPERATOR,
    Call,
    bind,
    constant_value,
    name_of,
    resolve,
)
from opscope.interpret.torch._casts import same
from opscope.interpret.torch._numbers import cast, fitted
from opscope.interpret.torch._scalars import ignore
from opscope.interpret.torch._table import TABLE, Family

OPS = dict.fromkeys((*TABLE, *CONSTANTS, OPERATOR), bind)


__all__ = [
    "CONSTANTS",
    "OPS",
    "TABLE",
    "Call",
    "Family",
    "cast",
    "constant_value",
    "fitted",
    "ignore",
    "name_of",
    "resolve",
    "same",
]
