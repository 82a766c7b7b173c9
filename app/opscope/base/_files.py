"""Reading text, writing without loss, and finding bundled resources."""

import os
import shutil
import uuid
from pathlib import Path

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


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file so that a crash leaves either its old or its new content."""
    target = path.resolve()  # write through a symlink rather than over it
    temporary = target.with_name(f".opscope-{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


def resource_path(*parts: str) -> Path:
    return Path(opscope_resources.__file__).parent.joinpath(*parts)
