"""What to say of a file or folder that Opscope knows, but cannot work on."""

import codecs
import contextlib
import itertools
from pathlib import Path

from opscope.ui.views._kinds import Opener

_OFFERED = 3
_ADAPTER = "Check needs the .ttadapter that triton-ascend writes"
_BY_SUFFIX = {
    ".ttir": f"This is Triton's own IR, before the adapter. {_ADAPTER} beside it.",
    ".py": f"Python is shown as text. For a Triton kernel, {_ADAPTER} to its cache.",
}
_BINARIES = {
    b"\x7fELF": "a compiled program or library (ELF). For a built kernel, open its .o "
    "or .json, or the operator's folder",
    b"ML\xefR": "MLIR bytecode. Open it as text, which mlir-opt prints",
    b"\x89PNG": "a PNG picture, which Opscope does not open",
    b"\xff\xd8\xff": "a JPEG picture, which Opscope does not open",
    b"%PDF-": "a PDF document, which Opscope does not open",
    b"PK\x03\x04": "a zip archive. Unpack it, and open what is inside",
    b"\x1f\x8b": "compressed with gzip. Unpack it, and open what is inside",
}


def binary_kind(path: Path) -> str:
    """What a file is, as a sentence, if it is no text in any encoding."""
    head = b""
    with contextlib.suppress(OSError), path.open("rb") as file:
        head = file.read(4096)
    for sign, kind in _BINARIES.items():
        if head.startswith(sign):
            return f"this is {kind}."
    if b"\0" in head and head[:2] not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return (
            "this is not a text file (it holds NUL bytes). If it is a raw tensor, use "
            "Tools > Compare Two Tensor Files."
        )
    return ""


def remark_on(path: Path, opener: Opener | None) -> tuple[str, list[Path]] | None:
    """A sentence, and the files to open instead."""
    with contextlib.suppress(OSError):
        if opener is None and path.is_dir():
            if kernels := _adapter_files(path, "*.ttadapter", "*/*.ttadapter"):
                return (
                    "This is a Triton cache. Its kernels are .ttadapter files.",
                    kernels,
                )
        elif text := _BY_SUFFIX.get(path.suffix.lower()):
            return text, _adapter_files(path.parent, "*.ttadapter")
    return None


def _adapter_files(folder: Path, *patterns: str) -> list[Path]:
    found = itertools.chain.from_iterable(map(folder.glob, patterns))
    return list(itertools.islice(found, _OFFERED))
