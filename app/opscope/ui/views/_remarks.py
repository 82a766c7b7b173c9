"""What to say of a file or folder that Opscope knows, but cannot work on."""

import contextlib
import itertools
from pathlib import Path

from opscope.ui.views._kinds import Opener

_OFFERED = 3
_SNIFFED_BYTES = 64 << 10
_ADAPTER = "Check needs the .ttadapter that triton-ascend writes"
_BY_SUFFIX = {
    ".ttir": f"This is Triton's own IR, before the adapter. {_ADAPTER} beside it.",
    ".py": f"Python is shown as text. For a Triton kernel, {_ADAPTER} to its cache.",
}
_BY_CONTENT = {
    b"test session starts": "This is a pytest log. For a compile that failed in it, "
    f"{_ADAPTER} to its cache, or a log made with --mlir-print-ir-after-all.",
    b"] RUNTIME(": "This is a run-time log of CANN. Open the operator's folder, and "
    "paste the line with the tiling key under Keys.",
}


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
        elif opener and opener.kind == "text":
            with path.open("rb") as file:
                head = file.read(_SNIFFED_BYTES)
            found = (text for sign, text in _BY_CONTENT.items() if sign in head)
            return next(((text, []) for text in found), None)
    return None


def _adapter_files(folder: Path, *patterns: str) -> list[Path]:
    found = itertools.chain.from_iterable(map(folder.glob, patterns))
    return list(itertools.islice(found, _OFFERED))
