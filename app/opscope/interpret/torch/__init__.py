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
    _spectra,
    _views,
)
from opscope.interpret.torch._binding import (
    CONSTANTS as CONSTANTS,
    Call as Call,
    bind,
    constant_value as constant_value,
    resolve as resolve,
)
from opscope.interpret.torch._casts import same as same
from opscope.interpret.torch._mutation import (
    fresh as fresh,
    in_place_name,
    mutates as mutates,
    needs_own_memory as needs_own_memory,
    plain_name as plain_name,
    store as store,
)
from opscope.interpret.torch._numbers import cast as cast, fitted as fitted
from opscope.interpret.torch._scalars import ignore as ignore
from opscope.interpret.torch._table import (
    OPERATOR,
    POINTWISE as POINTWISE,
    TABLE as TABLE,
    Family as Family,
    name_of as name_of,
)

OPS = dict.fromkeys((*TABLE, *CONSTANTS, OPERATOR), bind)
IN_PLACE_OPS = dict.fromkeys(map(in_place_name, TABLE), bind)


__all__: list[str] = []
