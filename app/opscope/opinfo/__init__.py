"""Op descriptions: the op .ini, the OpDef that generates it, and compile options."""

from opscope.opinfo._build import BuildView, replay_mode, view_build
from opscope.opinfo._files import OpFile, declares_ops, read_ops
from opscope.opinfo._model import Op, Port, Tensor, tensor_defines
from opscope.opinfo._options import CompileOption, compile_options
