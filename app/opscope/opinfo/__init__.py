"""Op descriptions: the op .ini, the OpDef that generates it, and compile options."""

from opscope.opinfo._build import (
    BuildView as BuildView,
    replay_mode as replay_mode,
    view_build as view_build,
)
from opscope.opinfo._files import OpFile, declares_ops as declares_ops, read_ops
from opscope.opinfo._model import (
    Op,
    Port as Port,
    Tensor as Tensor,
    tensor_defines as tensor_defines,
)
from opscope.opinfo._options import (
    CompileOption as CompileOption,
    compile_options as compile_options,
)

__all__ = ["Op", "OpFile", "read_ops"]
