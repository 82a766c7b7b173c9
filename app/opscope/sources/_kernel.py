"""What a source yields, and every device takes."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from opscope.base import CompileError, OpscopeError
from opscope.case import CompileOptions, Launch
from opscope.pipeline import PipelineRun, target_soc
from opscope.simulate import Pointer
from opscope.socs import find_soc
from opscope.sources._capture import Capture

# The compiler makes threads of the adapter's indexed accesses to global memory too.
_SIMT = re.compile(
    r'parallel_mode = "\w{0,20}simt"|vf_mode<(?:SIMT|MIX)>'
    r"|call @triton_(?:_gather_out_to_ub|index_put|scatter_ub_to_out|indirect_)"
)
_BUFFER_KERNEL = re.compile(
    r"func\.func\s+(?!private)[^({]*\((?:[^()]|\([^()]*\))*?(?:memref<|hacc\.arg_type)"
    r"|function_type = \([^)]*memref<"
)


@dataclass(frozen=True, eq=False)
class Kernel:
    """MLIR with one or more public functions. `path` is the user's, and is never read.

    `origin` says what `text` is, where it is not the text of that file. `compiled`
    holds its stages, if the source came with them or they have been made since.
    """

    text: str
    path: Path = Path("kernel.mlir")
    options: CompileOptions = field(default_factory=CompileOptions)
    launch: Launch = field(default_factory=Launch)
    origin: str = ""
    compiled: PipelineRun | None = None
    iree_flags: tuple[str, ...] = ()
    failure: CompileError | None = None  # of the user's code, while the source was read
    capture: Capture | None = None  # if a Python program has given it its inputs

    def __getstate__(self) -> dict[str, object]:
        """The fields alone: the window may fill a cache while a job pickles this."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @functools.cached_property
    def soc(self) -> str:
        return target_soc(self.text, self.options, self.path).name

    @functools.cached_property
    def takes_buffers(self) -> bool:
        """Whether it writes to its arguments, as Triton's and HIVM's kernels do."""
        code = re.sub(r"//.*", "", self.text)
        if aliases := set(re.findall(r"(![\w.$]+)\s*=\s*memref<", code)):
            code = re.sub(r"![\w.$]+", lambda m: "memref<" * (m[0] in aliases), code)
        return bool(_BUFFER_KERNEL.search(code))

    @functools.cached_property
    def is_simt(self) -> bool:
        """Whether any of it runs as threads, on a SoC that can do so."""
        return find_soc(self.soc).simt and bool(_SIMT.search(self.text))

    @property
    def pointers(self) -> Mapping[int, Pointer]:
        return self.capture.pointers if self.capture else {}

    def placed(self, error: OpscopeError) -> OpscopeError:
        """An error at a line of `text`, worded for a reader of the user's file."""
        if self.origin and not self.capture and error.path == self.path and error.line:
            message = f"{self.origin}, line {error.line}: {error.message}"
            return type(error)(message, self.path)
        return error
