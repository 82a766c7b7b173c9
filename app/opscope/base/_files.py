"""Reading text, and finding the user's folders and the bundled resources."""

import os
from pathlib import Path
from typing import Literal

import platformdirs

import opscope_resources
from opscope.base._errors import InputError

MAX_TEXT_BYTES = 256 << 20


def read_text(
    path: Path, *, max_bytes: int = MAX_TEXT_BYTES, verbatim: bool = False
) -> str:
    """Read UTF-8 text, with LF line ends and no BOM unless `verbatim`."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > max_bytes else file.read(max_bytes + 1)
        if max(size, len(data)) > max_bytes:
            raise InputError(f"larger than the limit of {max_bytes:,} bytes", path)
        text = data.decode("utf-8")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"not UTF-8 text (byte 0x{data[error.start]:02X}); save it as UTF-8",
            path,
            data.count(b"\n", 0, error.start) + 1,
        ) from None
    if verbatim:
        return text
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def user_dir(kind: Literal["config", "cache", "state", "data"]) -> Path:
    """One of the user's Opscope folders; all are below OPSCOPE_HOME if that is set."""
    if home := os.environ.get("OPSCOPE_HOME"):
        return Path(home).absolute() / kind
    return Path(getattr(platformdirs, f"user_{kind}_dir")("opscope", False))


def resource_path(*parts: str) -> Path:
    return Path(opscope_resources.__file__).parent.joinpath(*parts)
