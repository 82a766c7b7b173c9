"""The external programs that Opscope runs, and where each is looked for."""

import importlib.util
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from opscope.base._errors import MissingToolError
from opscope.base._files import user_dir
from opscope.base._settings import Settings


@dataclass(frozen=True)
class ToolSpec:
    purpose: str
    how_to_get: str
    bundled_in: str = ""  # import package, then the folder inside it
    required: bool = False
    version_flag: str = "--version"


_ASCEND = (
    "it comes with the ascendnpu-ir wheel, which exists only for Linux (x86-64, "
    "aarch64) with Python up to 3.13, and with CANN"
)
_IREE = "pip install iree-base-compiler"
_CANN = "it comes only with CANN; set the CANN folder in Settings"

PYTHON_TOOL = "torch-python"

TOOLS = {
    "bishengir-opt": ToolSpec("Ascend passes", _ASCEND, "ascendnpuir/bin"),
    "bishengir-compile": ToolSpec("Ascend pipeline", _ASCEND, "ascendnpuir/bin"),
    "bishengir-opt-a5": ToolSpec("Ascend950 passes", _ASCEND, "ascendnpuir/bin"),
    "bishengir-compile-a5": ToolSpec("Ascend950 pipeline", _ASCEND, "ascendnpuir/bin"),
    "iree-opt": ToolSpec("upstream passes", _IREE, "iree/compiler/_mlir_libs", True),
    "iree-compile": ToolSpec("CPU device", _IREE, "iree/compiler/_mlir_libs", True),
    "torch-mlir-opt": ToolSpec(
        "newest torch passes", "pip install torch-mlir", "torch_mlir/_mlir_libs"
    ),
    "hivmc": ToolSpec("last step of the Ascend pipeline", _CANN),
    "bisheng": ToolSpec("Ascend C preprocessing", _CANN),
    "c++": ToolSpec(
        "Ascend C on the CPU",
        "install g++ 12 or clang++ 16 or newer (Debian: apt install g++), or Opscope's "
        "zig extra",
    ),
    PYTHON_TOOL: ToolSpec(
        "Triton scripts and PyTorch modules",
        "run `opscope setup python`, or name a Python that has PyTorch and "
        "triton-ascend or torch-mlir, with --python or in Settings",
    ),
    "ssh": ToolSpec("remote devices", "install the OpenSSH client", version_flag="-V"),
}

_CANN_FOLDERS = (
    "bin",
    "compiler/bishengir/bin",
    "tools/bishengir/bin",
    "compiler/ccec_compiler/bin",
    "tools/ccec_compiler/bin",
)


def private_python() -> Path:
    """In the environment that ``opscope setup python`` builds."""
    return user_dir("data") / "python" / "bin" / PYTHON_TOOL


def find_tool(name: str, settings: Settings) -> Path:
    """Look in Settings, the CANN folder, the installed wheels, then on PATH.

    `name` may also be a program that is not in `TOOLS`, or a path.
    """
    if chosen := settings.tools.get(name):
        if found := shutil.which(Path(chosen).expanduser()):
            return Path(found).absolute()
        raise MissingToolError(
            f"Settings give {chosen} for {name}, which cannot be run"
        )
    spec = TOOLS.get(name)
    folders = [private_python().parent] * (name == PYTHON_TOOL)
    if settings.cann_home:
        folders += (Path(settings.cann_home).expanduser() / f for f in _CANN_FOLDERS)
    if spec and spec.bundled_in:
        package, _, inside = spec.bundled_in.partition("/")
        if module := importlib.util.find_spec(package):
            folders += (
                Path(p, inside) for p in module.submodule_search_locations or ()
            )
    search = os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])
    if found := shutil.which(os.path.expanduser(name), path=search):  # noqa: PTH111
        return Path(found).absolute()
    advice = spec.how_to_get if spec else "give its full path in Settings"
    raise MissingToolError.of(name, advice)


def has_tool(name: str, settings: Settings) -> bool:
    try:
        find_tool(name, settings)
    except MissingToolError:
        return False
    return True


def tool_environment(tool: Path) -> dict[str, str]:
    """What a compiler needs to start its siblings, run in a temporary folder."""
    # For Ascend950, bishengir-compile starts its sibling, which it seeks on PATH.
    path = os.pathsep.join([str(tool.parent), os.environ.get("PATH", os.defpath)])
    environment = {"PATH": path}
    if (linker := tool.resolve().with_name("iree-lld")).is_file():
        # WORKAROUND: IREE 3.14 starts its linker through a shell and quotes nothing,
        # so a space in its own or the temporary folder's path breaks the link.
        environment["IREE_LLVM_EMBEDDED_LINKER_PATH"] = shlex.quote(str(linker))
        environment["TMPDIR"] = "."
    return environment
