"""Tiling data, as a ``.bin`` or a dump, decoded into a struct's named fields."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc.tiling._members import Scalar, StructLayout
from opscope.base import InputError, read_text

MAX_TILING_BYTES = 1 << 20

_TEXT_SUFFIXES = (".txt", ".hex", ".log")
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,19}")
# Comments, gdb's addresses, and a log line up to its label.
_NOT_DATA = re.compile(
    r"^[ \t]*(?:(?:#|//).*|0x[0-9a-fA-F]+(?: <[^>\n]*>)?:)"
    r"|^.*tiling.?data\w*(?: is)? ?[:=]",
    re.MULTILINE | re.IGNORECASE,
)
_WORD = re.compile(r"(0[xX])?([0-9a-fA-F]+)[uUlL]*")


@dataclass(frozen=True)
class DecodedMember:
    name: str  # such as "matmul.baseM" or "shape[2]"
    type_name: str
    offset: int
    value: int | float


@dataclass(frozen=True)
class TilingData:
    values: tuple[DecodedMember, ...]
    note: str  # empty if the data has exactly the struct's size


def read_tiling_data(path: Path, layout: StructLayout | None = None) -> bytes:
    """A ``.bin`` is raw; any other file is a dump if it is all printable."""
    try:
        with path.open("rb") as file:
            data = file.read(4 * MAX_TILING_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    printable = re.fullmatch(rb"(\xef\xbb\xbf)?[\t\r\n -~]+", data)
    if path.suffix in _TEXT_SUFFIXES or (printable and path.suffix != ".bin"):
        try:
            return parse_dump(read_text(path, max_bytes=4 * MAX_TILING_BYTES), layout)
        except InputError as error:
            raise InputError(error.message, path, error.line) from None
    if len(data) > MAX_TILING_BYTES:
        raise InputError(f"larger than the limit of {MAX_TILING_BYTES:,} bytes", path)
    return data


def parse_dump(text: str, layout: StructLayout | None = None) -> bytes:
    """From hex, or from decimal words, as CANN's logs and ``x/dw`` print them.

    Their width, and the radix of digits that could be either, follow from the size
    of `layout`. What that leaves open is refused.
    """
    words = re.findall(r"[^\s,;{}\[\]]+", _NOT_DATA.sub("", text))
    if not words or not all(map(_DECIMAL.fullmatch, words)):
        return parse_hex_dump(text)
    sizes = range(0)
    if layout and layout.size:
        sizes = range(layout.data_size, layout.size + -layout.size % 8 + 1)
    numbers = [int(word) for word in words]
    readings = [
        b"".join((n % (1 << 8 * width)).to_bytes(width, "little") for n in numbers)
        for width in (4, 8, 1)
        if all(-(128 << 8 * width - 8) <= n < 1 << 8 * width for n in numbers)
        and width * len(numbers) in sizes
    ]
    if layout:  # an exact fit wins over one that needs padding
        readings = [r for r in readings if len(r) == layout.size] or readings
    if {len(word) for word in words} == {2} and len(words) in sizes:
        readings += [b""] * 2  # as many bytes in hex as in decimal
    if len(readings) == 1:
        return readings[0]
    fit = (
        f"{layout.name} has {layout.size} bytes"
        if layout and sizes
        else "no size is known"
    )
    raise InputError(
        f"these {len(words):,} numbers may be decimal, and {fit}, which does not "
        "settle their radix and width; give all 32-bit words, or write hex with 0x"
    )


def parse_hex_dump(text: str) -> bytes:
    """Bytes in order, as from ``xxd``, ``hexdump -C`` or ``od -tx1``.

    A word with ``0x`` and 4, 8 or 16 digits is a little-endian number, as gdb prints.
    """
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1)]
    lines = [
        (n, line) for n, line in lines if line and not line.startswith(("#", "//"))
    ]
    first = lines[0][1] if lines else ""
    # These tools put the offset in a first column that has no colon.
    bare_offsets = bool(re.match(r"0{6,8} +[0-9a-fA-F]{2,4}( |$)", first))
    data, last, repeats = bytearray(), b"", False
    start, widths = None, set[int]()
    for number, line in lines:
        if line == "*":
            repeats = True
            continue
        column = re.match(r"(?:0x)?([0-9a-fA-F]+)(?: <[^>]*>)?:\s", line)
        if column:
            line = line[column.end() :].strip()
            if not line.startswith("0x"):  # xxd's text column follows two spaces
                line = line.split("  ")[0]
        elif bare_offsets and (column := re.match(r"([0-9a-fA-F]+)( |$)", line)):
            line = re.split(r"[|>]", line[column.end() :])[0]
        if column:
            octal = bare_offsets and len(column[1]) == 7 and column[1].isdigit()
            offset = int(
                column[1], 8 if octal and not set(column[1]) & set("89") else 16
            )
            start = offset if start is None else start
            gap = offset - start - len(data)
            if repeats and last and 0 <= gap <= MAX_TILING_BYTES:
                data += last * (gap // len(last))
            if offset - start != len(data):
                message = f"offset {column[1]} does not follow from {len(data)} bytes"
                raise InputError(message, line=number)
        words = re.findall(r"[^\s,;{}\[\]]+", line)
        sizes = {len(word) for word in words if word[:2].lower() != "0x"}
        if (bare_offsets and sizes - {2}) or (len(words) > 1 and sizes & {8, 16}):
            message = "the byte order of these words is unclear; use hexdump -C or xxd"
            raise InputError(message, line=number)
        widths |= {len(_bytes_of(w, number)) for w in words if w[:2].lower() == "0x"}
        if len(widths) > 1:
            raise InputError("write all 0x numbers with the same width", line=number)
        last, repeats = b"".join(_bytes_of(word, number) for word in words), False
        data += last
        if len(data) > MAX_TILING_BYTES:
            raise InputError(f"more than the limit of {MAX_TILING_BYTES:,} bytes")
    if not data:
        raise InputError("holds no hex bytes")
    return bytes(data)


def _bytes_of(word: str, line: int) -> bytes:
    match = _WORD.fullmatch(word)
    if match and match[1] and len(match[2]) in (1, 2, 4, 8, 16):
        return int(match[2], 16).to_bytes((len(match[2]) + 1) // 2, "little")
    if match and not match[1] and len(match[2]) % 2 == 0:
        return bytes.fromhex(match[2])
    raise InputError(f"{word[:40]!r} is not a whole number of hex bytes", line=line)


def decode_tiling(layout: StructLayout, data: bytes) -> TilingData:
    values = tuple(_values(layout, data, "", 0))
    if layout.size is None:
        note = f"only the first fields are decoded, because {layout.unknown}"
    elif len(data) < layout.data_size:
        note = f"only {len(data)} of the {layout.size} bytes of {layout.name} are given"
    elif len(data) > layout.size:
        note = f"{len(data)} bytes are given, but {layout.name} has only {layout.size}"
    else:
        note = ""
    return TilingData(values, note)


def _values(
    layout: StructLayout, data: bytes, prefix: str, base: int
) -> Iterator[DecodedMember]:
    for member in layout.members:
        element = member.element
        if member.offset is None or not element or not element.size:
            continue
        for index in range(1 if member.count is None else member.count):
            offset = base + member.offset + index * element.size
            name = prefix + member.name + ("" if member.count is None else f"[{index}]")
            if offset >= len(data):
                return
            if isinstance(element, StructLayout):
                yield from _values(element, data, f"{name}.", offset)
                continue
            size = (member.bits and member.size) or element.size
            if len(raw := data[offset : offset + size]) == size:
                value = (
                    _bit_field(element, raw, member.bits)
                    if member.bits
                    else _unpack(element, raw)
                )
                yield DecodedMember(name, member.type_name, offset, value)


def _unpack(scalar: Scalar, raw: bytes) -> int | float:
    code, raw = ("f", b"\0\0" + raw) if scalar.code == "B16" else (scalar.code, raw)
    value: int | float = struct.unpack(f"<{code}", raw)[0]
    return value


def _bit_field(unit: Scalar, raw: bytes, bits: range) -> int:
    count = 1 << len(bits)
    value = (int.from_bytes(raw, "little") >> bits.start) % count
    return value - count if unit.code.islower() and 2 * value >= count else value
