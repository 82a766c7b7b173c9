"""A struct's layout, and the rules by which a compiler places one member."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from opscope.cpp import SourceLine


class Scalar(NamedTuple):
    size: int
    code: str  # as in `struct`; "B16" is bfloat16


CPP_STRUCT = "C++ struct"
SCALARS = {
    name: scalar
    for scalar, names in {
        Scalar(1, "b"): "int8_t,signed char",
        Scalar(1, "B"): "uint8_t,unsigned char,char,bool",
        Scalar(2, "h"): "int16_t,short",
        Scalar(2, "H"): "uint16_t,unsigned short",
        Scalar(4, "i"): "int32_t,int",
        Scalar(4, "I"): "uint32_t,unsigned,unsigned int,uint",
        Scalar(8, "q"): "int64_t,long,long long,ssize_t,ptrdiff_t",
        Scalar(8, "Q"): "uint64_t,size_t,unsigned long,unsigned long long,uintptr_t",
        Scalar(2, "e"): "half,float16_t",
        Scalar(2, "B16"): "bfloat16_t",
        Scalar(4, "f"): "float",
        Scalar(8, "d"): "double",
    }.items()
    for name in names.split(",")
}


@dataclass(frozen=True)
class Member:
    """`offset` is None from the first member of unknown size on."""

    name: str
    type_name: str
    offset: int | None
    count: int | None  # None if it is not an array
    element: "Scalar | StructLayout | None"
    padding_before: int = 0
    bits: range | None = None  # of a bit field, from the lowest bit at `offset`

    @property
    def size(self) -> int | None:
        if self.bits:
            return _whole_bytes(self.bits.stop)
        each = self.element.size if self.element else None
        return each if each is None or self.count is None else each * self.count


@dataclass(frozen=True)
class StructLayout:
    name: str
    style: str
    members: tuple[Member, ...]
    size: int | None
    alignment: int
    data_size: int  # without the padding at the end
    place: SourceLine | None = None
    unknown: str = ""  # what stopped the layout
    plain: bool = True  # false lets a derived struct use the padding at the end

    @functools.cached_property
    def used_bytes(self) -> int:
        """Those that are not padding, here or in a nested struct."""
        shared = {
            (m.offset or 0) + bit // 8 for m in self.members for bit in m.bits or ()
        }
        return len(shared) + sum(
            m.element.used_bytes * (1 if m.count is None else m.count)
            if isinstance(m.element, StructLayout)
            else m.size or 0
            for m in self.members
            if not m.bits
        )

    @property
    def summary(self) -> str:
        if self.size is None:
            return f"{self.name} ({self.style}): size unknown, because {self.unknown}"
        padding = self.size - self.used_bytes
        padded = f", {padding} of them padding" if padding > 0 else ""
        return f"{self.name} ({self.style}): {self.size:,} bytes{padded}"


class LayoutBuilder:
    def __init__(self, pack: int | None, union: bool = False) -> None:
        self._union = union
        self.members: list[Member] = []
        self.end, self.alignment, self.unknown, self._pack = 0, 1, "", pack
        self._spare_bits = 0  # in the last byte, after a bit field
        self._unnamed_alignment = 1
        self._skipped = 0  # bytes that unnamed bit fields took since the last member

    def stop(self, reason: str) -> None:
        self.unknown = self.unknown or reason

    def add(
        self,
        name: str,
        type_name: str,
        element: Scalar | StructLayout | None,
        count: int | None = None,
        alignment: int = 1,
    ) -> None:
        if isinstance(element, StructLayout):
            self.stop(element.unknown)
        if not element or element.size is None:
            self.stop(f"the type {type_name} of {name} is not known")
        if self.unknown or not element:
            self.members.append(Member(name, type_name, None, count, element))
            return
        natural = element.size if isinstance(element, Scalar) else element.alignment
        alignment = min(max(natural, alignment), self._pack or 1 << 30)
        start = 0 if self._union else self.end
        padding = -start % alignment
        offset = start + padding
        member = Member(name, type_name, offset, count, element, self._gap_to(offset))
        self.members.append(member)
        self.end = max(self.end, offset + (member.size or 0))
        self.alignment, self._spare_bits = max(self.alignment, alignment), 0

    def add_bits(self, name: str, type_name: str, unit: Scalar, width: int) -> None:
        """By the Itanium C++ ABI, little-endian. `name` may be empty."""
        start = 0 if self._union else 8 * self.end - self._spare_bits
        size = 8 * unit.size
        if not width or (not self._pack and start % size + width > size):
            start += -start % size
        alignment = min(unit.size, self._pack or unit.size) if width else unit.size
        end = max(self.end, _whole_bytes(start + width))
        if name:
            offset, low = divmod(start, 8)
            bits = range(low, low + width)
            shown = f"{type_name} : {width}"
            self.members.append(
                Member(name, shown, offset, None, unit, self._gap_to(offset), bits)
            )
            self.alignment = max(self.alignment, alignment)
        else:
            self._skipped += end - self.end
            self._unnamed_alignment = max(self._unnamed_alignment, alignment)
        self.end, self._spare_bits = end, -(start + width) % 8

    def _gap_to(self, offset: int) -> int:
        skipped, self._skipped = self._skipped, 0
        return max(offset - self.end + skipped, 0)

    def finish(
        self,
        name: str,
        style: str,
        place: SourceLine | None,
        least: int,
        plain: bool = True,
    ) -> StructLayout:
        alignment = max(self.alignment, least)
        if self._unnamed_alignment > alignment:
            self.stop("an unnamed bit field aligns it differently on x86 and on Arm")
        size = None if self.unknown else self.end + -self.end % alignment
        if size == 0 and style == CPP_STRUCT:
            size = alignment
        members, unknown = tuple(self.members), self.unknown
        return StructLayout(
            name, style, members, size, alignment, self.end, place, unknown, plain
        )


def _whole_bytes(bits: int) -> int:
    return -(-bits // 8)
