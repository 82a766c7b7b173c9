"""What to say of a file that is not text."""

import codecs
import contextlib
from pathlib import Path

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
