"""Element types, memory layouts and tensor files."""

from opscope.tensors._dtypes import (
    DTYPES,
    Array,
    DType,
    dtype_named,
    dtype_of,
    find_dtype,
    is_complex,
)
from opscope.tensors._files import (
    AmbiguousMemberError,
    is_tensor_file,
    list_members,
    load_array,
    names_a_tensor,
    open_tensor,
    split_spec,
)
from opscope.tensors._layouts import LAYOUTS, Blocking, Shape, blockings, layout_named
from opscope.tensors._npy import save_npy
from opscope.tensors._random_inputs import (
    AUTO,
    DISTRIBUTIONS,
    IndexRange,
    distribution_named,
    random_array,
    random_indices,
)
from opscope.tensors._raw import save_raw
from opscope.tensors._specs import generated_spec
from opscope.tensors._stored import (
    StoredTensor,
    UndescribedError,
    format_shape,
    parse_shape,
)
from opscope.tensors._values import (
    bits_of,
    pack,
    round_to,
    spacing,
    to_float64,
    to_numbers,
)
