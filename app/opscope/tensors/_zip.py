"""Members of a zip file, mapped in place unless they are compressed."""

import lzma
import zipfile
import zlib
from pathlib import Path

import numpy as np

from opscope.base import InputError
from opscope.tensors._stored import Bytes, source_name

MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
MAX_INFLATED_BYTES = 8 << 30
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,  # encrypted, or an unknown compression method
)


class Archive:
    def __init__(self, path: Path, data: Bytes) -> None:
        self._path, self._data = path, data
        try:
            with zipfile.ZipFile(path) as archive:
                self._entries = {info.filename: info for info in archive.infolist()}
        except _DAMAGE:
            raise InputError(
                f"cut short or damaged: no zip directory ends its {data.size} bytes",
                path,
            ) from None
        self.names = tuple(self._entries)

    def read(self, name: str) -> Bytes:
        source = source_name(self._path, name)
        if not (info := self._entries.get(name)):
            raise InputError("missing from the archive", source)
        try:
            with zipfile.ZipFile(self._path) as archive, archive.open(info) as member:
                if info.compress_type == zipfile.ZIP_STORED:
                    return self._in_place(info)
                if info.file_size > MAX_INFLATED_BYTES:
                    raise InputError(
                        f"inflates past the limit of {MAX_INFLATED_BYTES:,} bytes; "
                        "save it uncompressed",
                        source,
                    )
                return np.frombuffer(member.read(), np.uint8)
        except _DAMAGE as error:
            raise InputError(f"damaged: {error}", source) from None

    def _in_place(self, info: zipfile.ZipInfo) -> Bytes:
        # The 30-byte local header ends with the lengths of the two fields after it.
        fields = info.header_offset + 30
        start = fields + sum(self._data[fields - 4 : fields].view("<u2").tolist())
        return self._data[start : start + info.file_size]
