"""An operator's folder: its description, its variants and its kernel's entry file."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.base import InputError, OpscopeError, read_text
from opscope.cpp import KERNEL_FOLDER, operator_folder, read_source
from opscope.opinfo import Op, Tensor, declares_ops, read_ops
from opscope.socs import DEFAULT_SOC, SHORT_SOCS, Soc, find_soc

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".cce", ".asc")

_DESCRIPTIONS = (
    "op_host/*_def.cpp",
    "op_host/*.cpp",
    "*.ini",
    "op_host/*.ini",
    "op_kernel/*.ini",
    "op_info_cfg/ai_core/*/*.ini",
    "tbe/op_info_cfg/ai_core/*/*.ini",
    "build*/autogen/aic-*.ini",
)
_APT_SOC = next(soc for soc in SHORT_SOCS.values() if soc.apt_kernels)


@dataclass(frozen=True)
class Variant:
    """One combination of dtypes and formats, which is built as one binary."""

    tensors: tuple[Tensor, ...]
    binary_name: str = ""

    @property
    def label(self) -> str:
        return ", ".join(f"{t.name} {t.dtype} {t.format}" for t in self.tensors)


@dataclass(frozen=True)
class Operator:
    """`op` is None where only a ``*_binary.json`` describes the operator."""

    name: str
    description: Path
    socs: tuple[str, ...]
    variants: tuple[Variant, ...]
    op: Op | None


def find_operator(
    folder: Path, entry: Path | None, soc: Soc | None, op_type: str = ""
) -> Operator | None:
    """The operator that `folder` describes, or the one of them that `entry` is for."""
    described = list(_described_ops(folder, soc))
    if op_type:
        described = [found for found in described if found[1].name == op_type]
    elif entry and (
        len({op.name for _, op in described}) > 1 or entry.parent == folder
    ):
        described = [found for found in described if _is_kernel_of(entry, found[1])]
    if soc:
        described.sort(key=lambda found: soc.short_name not in found[1].socs)
    configs = {
        _short_name(file.parent.name): file
        for file in sorted(folder.glob("op_host/config/*/*_binary.json"))
    }
    config = configs.get(soc.short_name) if soc else next(iter(configs.values()), None)
    path, op = described[0] if described else (None, None)
    named = [name for _, other in described for name in other.socs]
    socs = tuple(name for name in dict.fromkeys([*named, *configs]) if name)
    with contextlib.suppress(InputError):
        if config and (listed := _read_binary_list(config, socs, op)).variants:
            return listed
    return _from_op(path, op, socs) if path and op else None


def read_operator(
    path: Path, entry: Path | None, soc: Soc | None, op_type: str = ""
) -> Operator:
    """From a description that the user named."""
    if path.suffix == ".json":
        return _read_binary_list(path, (), None)
    ops = read_ops(path, soc=soc).ops
    chosen = [op for op in ops if op.name == op_type] if op_type else list(ops)
    if entry and len(chosen) > 1:
        chosen = [op for op in chosen if _is_kernel_of(entry, op)]
    if not chosen:
        wanted = op_type or (f"the kernel {entry.name}" if entry else "a kernel")
        names = ", ".join(op.name for op in ops[:8]) or "none"
        raise InputError(f"has no operator for {wanted}; it has {names}", path)
    return _from_op(path, chosen[0], chosen[0].socs)


def _from_op(path: Path, op: Op, socs: tuple[str, ...]) -> Operator:
    variants = tuple(Variant(op.variant(i)) for i in range(op.variant_count))
    return Operator(op.name, path, socs, variants, op)


def description_files(folder: Path) -> list[Path]:
    """The OpDefs and op .ini files of an operator's folder, most trusted first."""
    files = (file for pattern in _DESCRIPTIONS for file in sorted(folder.glob(pattern)))
    return list(filter(declares_ops, dict.fromkeys(files)))


def _described_ops(folder: Path, soc: Soc | None) -> Iterator[tuple[Path, Op]]:
    for file in description_files(folder):
        with contextlib.suppress(OpscopeError):
            ops = read_ops(file, soc=soc).ops
            yield from ((file, op) for op in ops if not op.is_aicpu)


def _is_kernel_of(entry: Path, op: Op) -> bool:
    if entry.stem.removesuffix("_apt") == op.kernel_file.removesuffix("_apt"):
        return True
    head = rf"__global__[^;{{]{{0,400}}\b{re.escape(op.kernel_function)}\s*\("
    return entry.suffix in SOURCE_SUFFIXES and bool(re.search(head, read_source(entry)))


def _short_name(name: str) -> str:
    try:
        return find_soc(name).short_name
    except InputError:
        return ""


def _read_binary_list(path: Path, socs: tuple[str, ...], op: Op | None) -> Operator:
    try:
        table = json.loads(read_text(path))
        variants = tuple(
            Variant(tensors_in(entry), str(entry.get("bin_filename", "")))
            for entry in table["op_list"]
        )
        return Operator(str(table["op_type"]), path, socs, variants, op)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"not a list of an operator's binaries: {error}", path
        ) from None


def tensors_in(entry: Mapping[str, Any]) -> tuple[Tensor, ...]:
    """From a ``*_binary.json`` entry or a built JSON's ``supportInfo``."""
    tensors = []
    for side in ("inputs", "outputs"):
        ports = entry.get(side)
        for port in ports if isinstance(ports, list) else ():
            first = (
                port[0] if isinstance(port, list) and port else port
            )  # a dynamic port
            if isinstance(first, dict) and {"name", "dtype"} <= first.keys():
                name, dtype, layout = first["name"], first["dtype"], first.get("format")
                tensors.append(
                    Tensor(
                        str(name), side == "outputs", str(dtype), str(layout or "ND")
                    )
                )
    return tuple(tensors)


def kernel_sources(folder: Path) -> list[Path]:
    """The files of an operator's folder that define a kernel."""
    kernels = folder / KERNEL_FOLDER
    patterns = ("*", "arch*/*") if kernels.is_dir() else ("*",)
    base = kernels if kernels.is_dir() else folder
    files = (file for pattern in patterns for file in sorted(base.glob(pattern)))
    sources = [
        file for file in files if file.suffix in SOURCE_SUFFIXES and file.is_file()
    ]
    # Under op_kernel, the entry function may come from a header or a macro.
    with_entry = [file for file in sources if "__global__" in read_source(file)]
    return with_entry or (sources if base == kernels else [])


def is_ascend_c(path: Path) -> bool:
    if path.is_dir():
        return (path / KERNEL_FOLDER).is_dir() or bool(kernel_sources(path))
    return path.suffix in SOURCE_SUFFIXES or (
        path.suffix in (".h", ".hpp") and bool(operator_folder(path.absolute()))
    )


def entry_file(folder: Path, operator: Operator | None, soc: Soc) -> Path:
    sources = kernel_sources(folder)
    if not sources:
        raise InputError(
            f"holds no Ascend C kernel: no .cpp in {KERNEL_FOLDER}/, and none with "
            "a __global__ function",
            folder,
        )
    stem = operator.op.kernel_file if operator and operator.op else folder.name

    def rank(file: Path) -> tuple[bool, ...]:
        return (
            file.stem.removesuffix("_apt") == stem.removesuffix("_apt"),
            _is_apt(file) == soc.apt_kernels,
            file.stem == stem,
            file.parent.name in soc.arch_folders,
        )

    best = max(sources, key=rank)
    if len(sources) > 1 and operator and operator.op and not rank(best)[0]:
        op = operator.op
        matching = [file for file in sources if _is_kernel_of(file, op)]
        if not matching:
            raise InputError(
                f"has no {stem}.cpp, the kernel of {operator.name}", folder
            )
        return max(matching, key=rank)
    return best


def _is_apt(entry: Path) -> bool:
    return entry.stem.endswith("_apt") or entry.parent.name in _APT_SOC.arch_folders


def default_soc(operator: Operator | None, entry: Path | None, runnable: bool) -> Soc:
    if entry and _is_apt(entry):
        return _APT_SOC
    declared = operator.socs if operator else ()
    first = [n for n, soc in SHORT_SOCS.items() if runnable and soc.system_workspace]
    liked = (DEFAULT_SOC.short_name, *first, _APT_SOC.short_name, *declared)
    return SHORT_SOCS.get(next((n for n in liked if n in declared), ""), DEFAULT_SOC)


def project_above(file: Path) -> Path | None:
    """The operator folder that a description or a build product belongs to."""
    for folder in file.parents:
        if any((folder / KERNEL_FOLDER).glob("*.cpp")) or any(
            (folder / KERNEL_FOLDER).glob("arch*/*.cpp")
        ):
            return folder
    return None


def home_of(entry: Path) -> Path:
    return operator_folder(entry) or entry.parent
