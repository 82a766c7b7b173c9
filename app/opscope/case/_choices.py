"""Every choice of a Case, declared once: its stored key, its flag and its limits."""

import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from msgspec import Meta

from opscope.case._case import MAX_REPEATS
from opscope.case._launch import MAX_BLOCKS, parse_grid, parse_number

_Text = Annotated[str, Meta(pattern="^[^\0]*$")]
_Size = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Count = Annotated[int, Meta(ge=1, le=MAX_BLOCKS)]
_Position = Annotated[str, Meta(pattern="^[0-9]{1,9}$")]
_Tolerance = Annotated[float, Meta(ge=0, le=sys.float_info.max)]


def _any_path(text: str) -> bool:
    return bool(text)


def _is_file_spec(text: str) -> bool:
    """Not a dtype and shape to generate, nor the name of another input."""
    return not re.fullmatch(r"\s*\w+\s*\[[^\]]*\]\s*(=.*)?|%?\w+", text)


def _is_tensor(text: str) -> bool:
    from opscope.tensors import names_a_tensor  # loads NumPy

    return names_a_tensor(text)


def _shape(text: str) -> tuple[int, ...]:
    from opscope.tensors import parse_shape  # loads NumPy

    return parse_shape(text)


@dataclass(frozen=True)
class Choice:
    """`stored` is its type in a file. `parse` reads one value of its flag.

    A list's flag comes once for each item unless it is `whole`, and a table's once for
    each ``NAME=VALUE``. Values for which `is_path` holds are stored relative.
    """

    flag: str
    metavar: str
    stored: Any
    help: str
    parse: Callable[[str], Any] = str
    is_path: Callable[[str], bool] | None = None
    whole: bool = False


# By the names of `Case.choices`, which are the stored keys too.
CHOICES = {
    "device": Choice(
        "--device",
        "NAME",
        _Text,
        "simulator (the default for Ascend IR), ascendc, iree or one from Settings.",
    ),
    "all_stages": Choice("--all-stages", "", bool, "Simulate every changed stage too."),
    "as_is": Choice("--as-is", "", bool, "Run the IR without compiling it."),
    "repeat": Choice(
        "--repeat",
        "N",
        Annotated[int, Meta(ge=1, le=MAX_REPEATS)],
        "Run the device N times, to expose races.",
        int,
    ),
    "pipeline": Choice(
        "--pipeline",
        "NAME",
        _Text,
        "ascend (the default where installed), iree, linalg or one from Settings.",
    ),
    "soc": Choice(
        "--soc", "SOC", _Text, "The Ascend target; else the source's, or Ascend910B1."
    ),
    "block_dim": Choice(
        "--block-dim", "N", _Count, "How many blocks the kernel is split into.", int
    ),
    "flags": Choice(
        "--flag",
        "FLAGS",
        list[_Text],
        "Extra compiler flags, as in --flag=--enable-auto-multi-buffer.",
        shlex.split,
    ),
    "timeout": Choice(
        "--timeout",
        "SECONDS",
        Annotated[float, Meta(gt=0)],
        "The compiler's time limit, in place of the one in Settings.",
        float,
    ),
    "defines": Choice("-D", "NAME=VALUE", dict[_Text, _Text], "A macro."),
    "include_dirs": Choice(
        "-I", "DIR", list[_Text], "An include folder.", str, _any_path
    ),
    "op_file": Choice("--ops", "FILE", _Text, "The op .ini or OpDef.", str, _any_path),
    "op_type": Choice("--op", "TYPE", _Text, "Which operator, of several."),
    "variant": Choice("--variant", "N", _Size, "The dtype column, from 0.", int),
    "deterministic": Choice("--deterministic", "", bool, "Build in that mode."),
    "attributes": Choice(
        "--attr",
        "NAME=VALUE",
        dict[_Text, _Text],
        "An operator's attribute or a Python function's argument, as JSON or else as "
        "a string.",
    ),
    "cores": Choice(
        "--cores",
        "N",
        Annotated[int, Meta(ge=1, le=512)],
        "Vector cores, in place of the SoC's.",
        int,
    ),
    "ub_bytes": Choice(
        "--ub-bytes",
        "N",
        Annotated[int, Meta(ge=32, le=1 << 24)],
        "The UB that tiling may use, in place of the SoC's.",
        int,
    ),
    "auto_sync": Choice(
        "--auto-sync",
        "on|off",
        Literal["on", "off"],
        "Whether the compiler adds flags; by default, as the build files say.",
    ),
    "python": Choice(
        "--python",
        "PATH",
        _Text,
        "The Python that runs a .py file, in place of the one in Settings.",
        is_path=lambda text: "/" in text,
    ),
    "arguments": Choice(
        "--argument",
        "WORD",
        list[_Text],
        "For the script or for pytest; so are all words after --.",
    ),
    "directory": Choice(
        "--cwd", "DIR", _Text, "The folder that a script runs in.", is_path=_any_path
    ),
    "entry": Choice("--entry", "FUNCTION", _Text, "The function to run."),
    "seed": Choice("--seed", "N", int, "For generated inputs.", int),
    "dims": Choice(
        "--dim",
        "SIZE",
        list[_Size],
        "Once for all dynamic dimensions, or once for each, in order.",
        int,
    ),
    "inputs": Choice(
        "--inputs",
        "TENSOR...",
        list[_Text],
        "Files for the first inputs; the others, and any '-', are generated.",
        lambda word: "" if word == "-" else word,
        _any_path,
    ),
    "tensors": Choice(
        "--tensor",
        "NAME=SPEC",
        dict[_Text, _Text],
        "An input by name: a file, a dtype and shape such as float16[33,1001] or with "
        "values int64[2]=3,4, or another input, whose buffer it then shares.",
        is_path=_is_file_spec,
    ),
    "distributions": Choice(
        "--distribution",
        "NAME",
        list[_Text],
        "Once for each input, in order: auto, normal, uniform, edge and more.",
    ),
    "float64": Choice(
        "--float64", "", bool, "Compute in float64, not rounded after each op."
    ),
    "golden_script": Choice(
        "--golden-script",
        "FILE.py",
        _Text,
        "Run this script for the golden, as: FILE.py INPUT.npy... --out DIR",
        is_path=_any_path,
    ),
    "expect": Choice(
        "--expect",
        "NAME=WHAT",
        dict[_Text, _Text],
        "An output's reference: a tensor, or a NumPy expression such as y=np.sqrt(x).",
        is_path=_is_tensor,
    ),
    "grid": Choice(
        "--grid",
        "X[,Y[,Z]]",
        tuple[_Count, _Count, _Count],
        "A Triton kernel's grid, or the number of blocks of a HIVM kernel.",
        parse_grid,
        whole=True,
    ),
    "scalars": Choice(
        "--scalar",
        "N=VALUE",
        dict[_Position, int | float],
        "The value of scalar argument N, counted from 0.",
        parse_number,
    ),
    "buffers": Choice(
        "--buffer",
        "N=ELEMENTS",
        dict[_Position, _Size],
        "The length of buffer argument N; by default, what the kernel touches.",
        int,
    ),
    "standard": Choice(
        "--standard", "NAME", _Text, "The accuracy standard, by name.", str.lower
    ),
    "rtol": Choice("--rtol", "X", _Tolerance, "Relative tolerance.", float),
    "atol": Choice("--atol", "X", _Tolerance, "Absolute tolerance.", float),
    "dtype": Choice("--dtype", "T", _Text, "The dtype of whichever side is raw."),
    "shape": Choice(
        "--shape",
        "D,D",
        list[_Size],
        "The logical shape of whichever side is raw.",
        _shape,
        whole=True,
    ),
    "actual_layout": Choice(
        "--actual-layout", "L", _Text, "How the actual is stored, such as FRACTAL_NZ."
    ),
    "golden_layout": Choice("--golden-layout", "L", _Text, "How the golden is stored."),
    "golden_dtype": Choice(
        "--golden-dtype", "T", _Text, "--dtype for the golden alone."
    ),
    "actual_dtype": Choice(
        "--actual-dtype", "T", _Text, "--dtype for the actual alone."
    ),
}
