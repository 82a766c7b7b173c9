"""The pipelines: which tools each one runs, and with what arguments."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from opscope.base import (
    CustomPipeline,
    InputError,
    MissingToolError,
    Settings,
    find_tool,
    has_tool,
)
from opscope.case import CompileOptions
from opscope.mlir import without_comments
from opscope.pipeline.compile._ascend_input import input_kind, is_tagged, tag_entry
from opscope.socs import SOCS, Soc, find_soc

_TIMING = ("--mlir-timing", "--mlir-timing-display=list")
_TORCH_TO_NAMED_OPS = (
    "--torch-backend-to-named-op-backend-pipeline=ensure-no-implicit-broadcast=true"
)
_LINALG_TO_LOOPS = (
    "--linalg-generalize-named-ops",
    "--linalg-fuse-elementwise-ops",
    "--canonicalize",
    "--cse",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--canonicalize",
)
# The Ascend compiler's MLIR has these named ops; IREE's has dropped them.
_OLDER_LINALG = re.compile(r"\blinalg\.(?:add|mul|elemwise_(?:un|bin)ary)\b")
_IREE_CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
)
_ASCEND_FLAGS = {
    "torch": ("--enable-hfusion-compile",),
    "named-op": ("--enable-hfusion-compile",),
    "triton": ("--enable-hfusion-compile", "--enable-triton-kernel-compile"),
    "hivm": (),
}


@dataclass(frozen=True)
class ToolStep:
    """One tool's run. Its output, after `rewrite`, is the next step's input."""

    tool: str
    arguments: tuple[str, ...]
    reports: tuple[str, ...] = ()  # flags that only make it say more
    rewrite: Callable[[str], str] | None = None


@dataclass(frozen=True)
class CompilePlan:
    steps: tuple[ToolStep, ...]
    reader: str  # the tool that parses the stages

    @property
    def lowers_torch(self) -> bool:
        return _TORCH_TO_NAMED_OPS in self.steps[0].arguments


def ascend_targets() -> tuple[Soc, ...]:
    return tuple(soc for soc in SOCS if soc.ir_reader)


def _ascend(text: str, path: Path, options: CompileOptions, _: Settings) -> CompilePlan:
    soc = find_soc(options.soc)
    if not (reader := soc.ir_reader):
        raise InputError(
            f"the Ascend compiler cannot compile for {soc.name}; its targets are the "
            "Ascend910B, Ascend910_93 and Ascend950 families"
        )
    kind = input_kind(text, path)
    last = ToolStep(
        "bishengir-compile",
        (
            *_ASCEND_FLAGS[kind],
            *_default_flags(text, kind, soc, options),
            f"--target={soc.name}",
            f"--block-dim={options.block_dim}",
            *options.flags,
        ),
        ("--enable-memory-display",),
    )
    if kind == "torch":
        first = ToolStep("bishengir-opt", (_TORCH_TO_NAMED_OPS,), _TIMING, tag_entry)
    elif kind != "triton" and not is_tagged(text):
        first = ToolStep(reader, (), (), tag_entry)  # prints each signature on one line
    else:
        return CompilePlan((last,), reader)
    return CompilePlan((first, last), reader)


def _default_flags(
    text: str, kind: str, soc: Soc, options: CompileOptions
) -> Iterator[str]:
    defaults = {}
    if kind == "triton":  # those of triton-ascend's NPUOptions, not the compiler's own
        is_bound = "disable_auto_tile_and_bind_subblock" not in text
        defaults["enable-auto-multi-buffer"] = soc.family != "c310"
        defaults["enable-auto-bind-sub-block"] = is_bound
    elif "hivm.hir.set_flag" in without_comments(text):
        # The solver overlooks flags that are there, and would set each a second time.
        defaults["disable-hivm-auto-inject-sync"] = True
    given = {flag.lstrip("-").partition("=")[0] for flag in options.flags}
    return (f"--{name}={on}" for name, on in defaults.items() if name not in given)


def _iree(_text: str, _path: Path, options: CompileOptions, _: Settings) -> CompilePlan:
    step = ToolStep("iree-compile", (*_IREE_CPU, *options.flags), _TIMING)
    return CompilePlan((step,), "iree-opt")


def _linalg(
    text: str, path: Path, options: CompileOptions, settings: Settings
) -> CompilePlan:
    """Torch input goes as far as linalg; linalg input goes on to loops."""
    tool = "iree-opt"
    passes: tuple[str, ...] = _LINALG_TO_LOOPS
    if input_kind(text, path) == "torch":
        tool = "torch-mlir-opt" if has_tool("torch-mlir-opt", settings) else tool
        passes = ("--torch-backend-to-linalg-on-tensors-backend-pipeline",)
    elif _OLDER_LINALG.search(text) and has_tool("bishengir-opt", settings):
        tool = "bishengir-opt"
    return CompilePlan((ToolStep(tool, (*passes, *options.flags), _TIMING),), tool)


def _custom(
    name: str, pipeline: CustomPipeline, options: CompileOptions
) -> CompilePlan:
    if not pipeline.tool:
        raise InputError(f"the pipeline {name} in Settings names no tool")
    passes = split_flags(pipeline.passes, f"the passes of {name} in Settings")
    if re.match(r"\s*(builtin\.module|any)\(", pipeline.passes):
        passes = (f"--pass-pipeline={pipeline.passes.strip()}",)
    elif passes and not passes[0].startswith("-"):
        words = (word for item in passes for word in _split_pass_names(item))
        passes = tuple(word if word.startswith("-") else f"--{word}" for word in words)
    timing = () if "bishengir-compile" in pipeline.tool else _TIMING
    step = ToolStep(pipeline.tool, (*passes, *options.flags), timing)
    return CompilePlan((step,), pipeline.tool)


def _split_pass_names(item: str) -> list[str]:
    return [item] if "=" in item else list(filter(None, item.split(",")))


def split_flags(text: str, what: str = "the compiler flags") -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"{what}: {str(error).lower()}") from None


@dataclass(frozen=True)
class _BuiltIn:
    summary: str
    needs: str
    plan: Callable[[str, Path, CompileOptions, Settings], CompilePlan]


_BUILT_IN = {
    "ascend": _BuiltIn(
        "The Ascend compiler, down to NPU instructions", "bishengir-compile", _ascend
    ),
    "iree": _BuiltIn("IREE, for this CPU", "iree-compile", _iree),
    "linalg": _BuiltIn(
        "Torch input to linalg, or linalg input to loops", "iree-opt", _linalg
    ),
}


def describe_pipeline(name: str, settings: Settings) -> str:
    custom = settings.pipelines.get(name)
    return f"{custom.tool} {custom.passes}" if custom else _BUILT_IN[name].summary


def why_unavailable(name: str, settings: Settings) -> str:
    """Empty if the pipeline can run here."""
    custom = settings.pipelines.get(name)
    try:
        find_tool(custom.tool if custom else _BUILT_IN[name].needs, settings)
    except MissingToolError as error:
        return str(error)
    return ""


def pipeline_names(settings: Settings) -> tuple[str, ...]:
    """The default first: that is the first built-in one that is installed."""
    built_in = sorted(_BUILT_IN, key=lambda n: bool(why_unavailable(n, settings)))
    return tuple(dict.fromkeys([*built_in, *settings.pipelines]))


def plan(
    text: str, path: Path, options: CompileOptions, settings: Settings
) -> CompilePlan:
    name = options.pipeline
    if name in settings.pipelines:
        return _custom(name, settings.pipelines[name], options)
    if name not in _BUILT_IN:
        known = ", ".join(pipeline_names(settings))
        raise InputError(f"there is no pipeline {name}; known: {known}")
    return _BUILT_IN[name].plan(text, path, options, settings)
