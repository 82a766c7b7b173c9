"""The element types of a matmul: its inputs and its accumulator."""

from dataclasses import dataclass

from opscope.base import InputError
from opscope.tensors import DType, dtype_named, find_dtype

MX_BLOCK = 32
MX_SCALE = dtype_named("f8E8M0FNU")

PLAIN_TYPES = (
    "f32:f32",
    "f16:f32",
    "bf16:f32",
    "f16:f16",
    "bf16:bf16",
    "f64:f64",
    "i8:i32",
    "i32:i32",
    "f8E5M2:f32",
    "f8E4M3FN:f32",
    "f8E5M2FNUZ:f32",
    "f8E4M3FNUZ:f32",
)
MX_TYPES = ("mxf4E2M1FN:f32", "mxf8E4M3FN:f32", "mxf8E5M2:f32")
KNOWN_TYPES = PLAIN_TYPES + MX_TYPES

_GROUPS = {"all": KNOWN_TYPES, "plain": PLAIN_TYPES, "mx": MX_TYPES}


@dataclass(frozen=True)
class TypePair:
    """`scaled` inputs are MX: each block of 32 along K has a power-of-two scale."""

    input: DType
    accumulator: DType
    scaled: bool = False

    def __str__(self) -> str:
        return f"{'mx' * self.scaled}{self.input.mlir}:{self.accumulator.mlir}"

    @property
    def narrow(self) -> bool:
        """Whether sums of small integers can outgrow the accumulator's precision."""
        return self.accumulator.is_float and self.accumulator.bits < 32

    @property
    def packed(self) -> bool:
        """Whether two input elements travel in each byte."""
        return self.input.bits == 4


def parse_types(text: str) -> tuple[TypePair, ...]:
    """Read ``IN:ACC``, or the name of a group: all, plain or mx."""
    return tuple(map(_parse_pair, _GROUPS.get(text.strip().lower(), (text.strip(),))))


def _parse_pair(text: str) -> TypePair:
    first, _, second = text.partition(":")
    scaled = first.lower().startswith("mx")
    names = (first[2:] if scaled else first, second)
    element, accumulator = map(find_dtype, names)
    if not (element and accumulator):
        unknown = names[bool(element)]
        cause = f"unknown type {unknown!r}" if unknown else "expected IN:ACC"
        raise InputError(
            f"types {text!r}: {cause}; use all, plain, mx or a pair such as "
            + ", ".join(KNOWN_TYPES)
        )
    # Floats of under 8 bits exist only with block scales.
    scaled |= element.is_float and element.bits < 8
    pair = TypePair(element, accumulator, scaled)
    if cause := _objection(pair):
        raise InputError(f"types {text!r}: {cause}")
    return pair


def _objection(pair: TypePair) -> str:
    element, accumulator = pair.input, pair.accumulator
    for dtype in (element, accumulator):
        if dtype.kind not in ("float", "int") or not dtype.mlir or dtype == MX_SCALE:
            return f"{dtype} is not a signed integer or float type of MLIR"
    if pair.scaled:
        if not element.is_float or element.bits > 8 or accumulator.mlir != "f32":
            return "MX inputs are floats of up to 8 bits, and accumulate in f32"
        return ""
    if element.bits < 8:
        return f"{element.mlir} cannot be passed as an argument"
    if element.is_float and not accumulator.is_float:
        return "float inputs need a float accumulator"
    if element != accumulator and accumulator.bits <= element.bits:
        return "the accumulator must be the input type, or a wider one"
    if accumulator.is_float and accumulator.bits < 16:
        return (
            "an 8-bit float accumulator rounds nearly every sum, so none is checkable"
        )
    return ""
