"""The one table of element types, under every name that the field uses for them."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from opscope.base import InputError, UnsupportedError

Array = NDArray[Any]
Kind = Literal["float", "int", "uint", "bool", "complex"]


@dataclass(frozen=True)
class DType:
    """An element type. `bits` is its packed width; in memory it takes whole bytes.

    `min_exponent` is that of the least normal number. For a complex type, the
    floating-point facts are those of its parts.
    """

    name: str
    mlir: str
    cann: str
    bits: int
    kind: Kind
    numpy: np.dtype[Any]
    mantissa_bits: int = 0
    min_exponent: int = 0
    largest: float = 1.0
    aliases: tuple[str, ...] = field(default=(), repr=False)

    @property
    def is_float(self) -> bool:
        return self.kind in ("float", "complex")

    @property
    def epsilon(self) -> float:
        """The spacing of values just above 1."""
        return 2.0**-self.mantissa_bits

    @property
    def smallest(self) -> float:
        """The least positive value."""
        no_subnormals = self.name == "hifloat8"
        return 2.0 ** (self.min_exponent - (0 if no_subnormals else self.mantissa_bits))

    def __str__(self) -> str:
        return self.name


def is_complex(source: Array | np.dtype[Any]) -> bool:
    """NumPy's own test misses complex32, whose kind is "W" in ml_dtypes 0.6."""
    return (source if isinstance(source, np.dtype) else source.dtype).kind in "cW"


def _float(scalar: Any, mlir: str, cann: str, aliases: str = "") -> DType:
    numpy = np.dtype(scalar)
    info = ml_dtypes.finfo(scalar)  # type: ignore[no-untyped-call]
    return DType(
        numpy.name,
        mlir,
        cann,
        info.bits * (2 if is_complex(numpy) else 1),
        "complex" if is_complex(numpy) else "float",
        numpy,
        int(info.nmant),
        int(info.minexp),
        float(info.max),
        tuple(aliases.split()),
    )


def _integer(scalar: Any, aliases: str = "") -> DType:
    numpy = np.dtype(scalar)
    info = ml_dtypes.iinfo(scalar)  # type: ignore[no-untyped-call]
    signed = info.min < 0
    return DType(
        numpy.name,
        f"{'i' if signed else 'ui'}{info.bits}",
        f"DT_{numpy.name.upper()}",
        info.bits,
        "int" if signed else "uint",
        numpy,
        largest=float(info.max),
        aliases=(f"{'si' if signed else 'u'}{info.bits}", *aliases.split()),
    )


def _coded(name: str, bits: int, facts: tuple[int, int, float], aliases: str) -> DType:
    """A type that NumPy lacks. Its codes sit in a field that bears its name."""
    numpy, cann = np.dtype([(name, "u1")]), f"DT_{name.upper()}"
    return DType(name, "", cann, bits, "float", numpy, *facts, tuple(aliases.split()))


DTYPES: tuple[DType, ...] = (
    _float(np.float16, "f16", "DT_FLOAT16", "fp16 half"),
    _float(ml_dtypes.bfloat16, "bf16", "DT_BF16"),
    _float(np.float32, "f32", "DT_FLOAT", "fp32 float"),
    _float(np.float64, "f64", "DT_DOUBLE", "fp64"),
    _integer(np.int8),
    _integer(np.int16, "short"),
    _integer(np.int32, "int"),
    _integer(np.int64, "long index"),
    _integer(np.uint8),
    _integer(np.uint16),
    _integer(np.uint32),
    _integer(np.uint64),
    DType("bool", "i1", "DT_BOOL", 8, "bool", np.dtype(np.bool_)),
    _float(
        ml_dtypes.float8_e4m3fn,
        "f8E4M3FN",
        "DT_FLOAT8_E4M3FN",
        "e4m3 e4m3fn fp8_e4m3 fp8_e4m3fn f8_e4m3",
    ),
    _float(ml_dtypes.float8_e5m2, "f8E5M2", "DT_FLOAT8_E5M2", "e5m2 fp8_e5m2 f8_e5m2"),
    _float(
        ml_dtypes.float8_e8m0fnu, "f8E8M0FNU", "DT_FLOAT8_E8M0", "e8m0 fp8_e8m0 f8_e8m0"
    ),
    _float(ml_dtypes.float8_e4m3fnuz, "f8E4M3FNUZ", "", "f8_e4m3fnuz"),
    _float(ml_dtypes.float8_e5m2fnuz, "f8E5M2FNUZ", "", "f8_e5m2fnuz"),
    _coded("hifloat8", 8, (3, -22, 32768.0), "hif8 hifp8"),
    _float(ml_dtypes.float6_e3m2fn, "f6E3M2FN", "DT_FLOAT6_E3M2", "e3m2 f6_e3m2"),
    _float(ml_dtypes.float6_e2m3fn, "f6E2M3FN", "DT_FLOAT6_E2M3", "e2m3 f6_e2m3"),
    _float(
        ml_dtypes.float4_e2m1fn,
        "f4E2M1FN",
        "DT_FLOAT4_E2M1",
        "e2m1 fp4 f4 fp4_e2m1 fp4x2_e2m1 float4_e2m1fn_x2",
    ),
    _coded("float4_e1m2", 4, (2, 0, 1.75), "e1m2 fp4_e1m2 fp4x2_e1m2"),
    _integer(ml_dtypes.int4, "int4b"),
    _integer(ml_dtypes.uint4),
    _integer(ml_dtypes.uint1),
    _float(ml_dtypes.complex32, "complex<f16>", "DT_COMPLEX32"),
    _float(np.complex64, "complex<f32>", "DT_COMPLEX64", "c64"),
    _float(np.complex128, "complex<f64>", "DT_COMPLEX128"),
)

_DECORATION = re.compile(r"^(dt_|acl_|torch\.|np\.|numpy\.|ml_dtypes\.)|_t$")


def _key(name: str) -> str:
    return _DECORATION.sub("", name.strip().lower())


_BY_NAME = {
    _key(name): dtype
    for dtype in DTYPES
    for name in (dtype.name, dtype.mlir, dtype.cann, *dtype.aliases)
    if name
}
_BY_NUMPY = {dtype.numpy: dtype for dtype in DTYPES}


def find_dtype(name: str) -> DType | None:
    """Look up a NumPy, MLIR, CANN, Ascend C or torch name, in any case."""
    return _BY_NAME.get(_key(name))


def dtype_named(name: str) -> DType:
    """Like `find_dtype`, but an unknown name is an `InputError`."""
    if dtype := find_dtype(name):
        return dtype
    known = ", ".join(dtype.name for dtype in DTYPES)
    raise InputError(f"unknown dtype {name!r}; known: {known}")


def dtype_of(source: Array | np.dtype[Any]) -> DType:
    """The table's entry for an array or a NumPy dtype, whatever its byte order."""
    numpy = source if isinstance(source, np.dtype) else source.dtype
    if dtype := _BY_NUMPY.get(numpy if numpy.isnative else numpy.newbyteorder("=")):
        return dtype
    raise UnsupportedError(f"elements of type {numpy} are not supported")
