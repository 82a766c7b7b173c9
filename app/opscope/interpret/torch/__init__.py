"""The torch dialect on NumPy, with PyTorch's semantics on the CPU."""

# Importing a family enters its ops in the table.
from opscope.interpret.torch import (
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
    CONSTANTS,
    Call,
    bind,
    constant_value,
    resolve,
)
from opscope.interpret.torch._casts import same
from opscope.interpret.torch._mutation import (
    fresh,
    in_place_name,
    mutates,
    needs_own_memory,
    plain_name,
    store,
)
from opscope.interpret.torch._numbers import cast, fitted
from opscope.interpret.torch._scalars import ignore
from opscope.interpret.torch._table import OPERATOR, POINTWISE, TABLE, Family, name_of

OPS = dict.fromkeys((*TABLE, *CONSTANTS, OPERATOR), bind)
IN_PLACE_OPS = dict.fromkeys(map(in_place_name, TABLE), bind)
