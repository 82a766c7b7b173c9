"""A built kernel's ``.o``: its entries, their metadata and their argument tables."""

import hashlib
import io
import struct
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.base import InputError, read_text, resource_path

MAX_OBJECT_BYTES = 512 << 20
ASCEND_MACHINE = 0x1029

_META = ".ascend.meta"
_KERNEL_TYPE, _RATIO, _DFX, _ARGUMENT, _ENTRY = 1, 3, 4, 5, 14
_NAMES = tomllib.loads(read_text(resource_path("ascendc", "object_metadata.toml")))
_UNKNOWN_SIZE = (1 << 64) - 1


@dataclass(frozen=True)
class MetaRecord:
    number: int
    name: str
    value: str


@dataclass(frozen=True)
class Argument:
    role: str
    pointer: str
    size: int | None
    shape: tuple[int, ...]


@dataclass(frozen=True)
class ObjectEntry:
    symbol: str
    code_bytes: int
    records: tuple[MetaRecord, ...] = ()
    arguments: tuple[Argument, ...] = ()
    elf_type: int | None = None
    ratio: tuple[int, int] | None = None
    key: int | None = None


@dataclass(frozen=True)
class KernelObject:
    path: Path
    sha256: str
    entries: tuple[ObjectEntry, ...]
    records: tuple[MetaRecord, ...]


def read_kernel_object(path: Path) -> KernelObject:
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > MAX_OBJECT_BYTES
            data = b"" if too_large else file.read(MAX_OBJECT_BYTES)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    if too_large:
        raise InputError(f"larger than the limit of {MAX_OBJECT_BYTES:,} bytes", path)
    if not data.startswith(b"\x7fELF"):
        raise InputError("not an ELF object", path)
    try:
        functions, sections = _read_elf(data)
        entries = [
            _entry(name, size, sections.get(f"{_META}.{name}", b""))
            for name, size in functions
        ]
        records = [
            _binary_record(*record) for record in _records(sections.get(_META, b""))
        ]
    except ValueError as error:
        raise InputError(str(error), path) from None
    digest = hashlib.sha256(data).hexdigest()
    return KernelObject(path, digest, tuple(entries), tuple(records))


def _read_elf(data: bytes) -> tuple[list[tuple[str, int]], dict[str, bytes]]:
    from elftools.common.exceptions import ELFError  # slow to import
    from elftools.elf.elffile import ELFFile

    def content(section: Any) -> bytes:
        start, size = section["sh_offset"], section["sh_size"]
        if start + size > len(data):
            raise ValueError(f"truncated ELF: section {section.name} runs past the end")
        return data[start : start + size]

    if len(data) < 64:
        raise ValueError(f"truncated ELF: {len(data)} bytes are not even its header")
    if (machine := int.from_bytes(data[18:20], "little")) != ASCEND_MACHINE:
        raise ValueError(f"not an Ascend kernel: its ELF machine is {machine:#x}")
    try:
        elf = ELFFile(io.BytesIO(data))
        if (end := elf["e_shoff"] + 64 * elf.num_sections()) > len(data):
            raise ValueError(f"truncated ELF: {len(data):,} bytes of at least {end:,}")
        functions, metadata = [], {}
        for section in elf.iter_sections():
            if section.name.startswith(_META):
                metadata[section.name] = content(section)
            elif section["sh_type"] == "SHT_SYMTAB" and content(section):
                functions += [
                    (symbol.name, symbol["st_size"])
                    for symbol in section.iter_symbols()
                    if symbol["st_info"]["type"] == "STT_FUNC"
                    and symbol["st_info"]["bind"] == "STB_GLOBAL"
                    and symbol["st_shndx"] != "SHN_UNDEF"
                ]
    except (ELFError, ArithmeticError, AttributeError, TypeError, RecursionError) as e:
        raise ValueError(f"truncated or damaged ELF: {e}") from None
    return functions, metadata


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset + 4 <= len(data):
        number, length = struct.unpack_from("<HH", data, offset)
        offset += 4 + length
        if offset > len(data):
            raise ValueError(
                f"a metadata record of type {number} runs past its section"
            )
        if number or length:  # zeros align the next record
            yield number, data[offset - length : offset]


def _name(table: str, number: int, otherwise: str = "unknown") -> str:
    return str(_NAMES[table].get(str(number), otherwise))


def _words(payload: bytes) -> str:
    if len(payload) % 4 or len(payload) > 32:
        return payload[:32].hex(" ") + (" ..." if len(payload) > 32 else "")
    return ", ".join(str(word) for (word,) in struct.iter_unpack("<I", payload))


def _binary_record(number: int, payload: bytes) -> MetaRecord:
    return MetaRecord(number, _name("binary_records", number), _words(payload))


def _entry(symbol: str, code_bytes: int, metadata: bytes) -> ObjectEntry:
    records = []
    arguments: tuple[Argument, ...] = ()
    elf_type = ratio = key = None
    for number, payload in _records(metadata):
        text = _words(payload)
        if number == _KERNEL_TYPE and len(payload) == 4:
            elf_type = int.from_bytes(payload, "little")
            text += f" ({_name('kernel_types', elf_type)})"
        elif number == _RATIO and len(payload) == 4:
            ratio = struct.unpack("<HH", payload)
            text = f"{ratio[0]}:{ratio[1]}"
        elif number == _ENTRY and len(payload) == 12:
            text = str(key := int.from_bytes(payload[4:], "little"))
        elif number == _DFX:
            arguments = tuple(_arguments(payload))
            text = f"{len(arguments)} arguments"
        records.append(MetaRecord(number, _name("function_records", number), text))
    return ObjectEntry(
        symbol, code_bytes, tuple(records), arguments, elf_type, ratio, key
    )


def _arguments(table: bytes) -> Iterator[Argument]:
    """Unlike the rest of the file, this table is big-endian."""
    offset = 0
    while offset + 4 <= len(table):
        tag, count = struct.unpack_from(">HH", table, offset)
        offset += 4 + 8 * count
        if offset > len(table):
            raise ValueError("the DFX argument table is cut short")
        if tag == _ARGUMENT and count:
            kind, *rest = struct.unpack_from(f">{count}Q", table, offset - 8 * count)
            yield Argument(
                _name("argument_roles", kind & 0xFFFF, f"role {kind & 0xFFFF}"),
                _name("argument_pointers", kind >> 16 & 0xFFFF),
                rest[0] if rest and rest[0] != _UNKNOWN_SIZE else None,
                tuple(rest[2:]),
            )
