"""One module per dialect. Importing a module adds its ops to the table."""

from opscope.interpret.dialects import (
    _arith,
    _calls,
    _control,
    _hfusion,
    _hivm_cube,
    _hivm_dma,
    _hivm_sync,
    _hivm_vector,
    _linalg,
    _math,
    _memref,
    _tensor,
    _tm_tensor,
    _torch_control,
)
