"""What a user can open, and the kernel that each kind of source yields."""

from opscope.sources._capture import Capture
from opscope.sources._kernel import Kernel
from opscope.sources._operator import OperatorKernel, is_operator
from opscope.sources._table import SOURCES, Source, read_kernel
from opscope.sources._triton_cache import cached_kernels
from opscope.sources.python import ScriptKernel, is_python
