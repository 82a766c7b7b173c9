"""Element types, memory layouts and tensor files."""

from opscope.tensors._dtypes import (
    DTYPES as DTYPES,
    Array as Array,
    DType as DType,
    dtype_named as dtype_named,
    dtype_of as dtype_of,
    find_dtype as find_dtype,
    is_complex as is_complex,
)
from opscope.tensors._files import (
    AmbiguousMemberError as AmbiguousMemberError,
    is_tensor_file as is_tensor_file,
    list_members as list_members,
    load_array,
    open_tensor as open_tensor,
    split_spec as split_spec,
)
from opscope.tensors._layouts import (
    LAYOUTS as LAYOUTS,
    Blocking as Blocking,
    Shape as Shape,
    blockings as blockings,
    layout_named as layout_named,
)
from opscope.tensors._npy import save_npy as save_npy
from opscope.tensors._raw import save_raw as save_raw
from opscope.tensors._stored import (
    StoredTensor as StoredTensor,
    UndescribedError as UndescribedError,
    format_shape as format_shape,
    parse_shape as parse_shape,
)
from opscope.tensors._values import (
    bits_of as bits_of,
    round_to as round_to,
    spacing as spacing,
    to_float64 as to_float64,
    to_numbers as to_numbers,
)

__all__ = ["load_array"]
