"""Holds a variant's dtypes against the element types that its keys instantiate."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from opscope import cpp
from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc.dispatch import Choice, Stretch
from opscope.opinfo import C_TYPES, Tensor

# The size and the kind of each. A sign changes few results, so it makes no other kind.
_ELEMENTS = {
    "half": (2, "half"),
    "float16_t": (2, "half"),
    "bfloat16_t": (2, "bfloat"),
    "float": (4, "float"),
    "float32_t": (4, "float"),
    "double": (8, "float"),
    "bool": (1, "int"),
    "int": (4, "int"),
    **{f"{u}int{8 * n}_t": (n, "int") for u in ("", "u") for n in (1, 2, 4, 8)},
}
_ELEMENT = re.compile(rf"\b(?:{'|'.join(_ELEMENTS)})\b")
# A method's arguments, a cast's and a tensor's say nothing of the whole kernel.
_INSTANCE = re.compile(
    r"(?<![.>])(?<!template )\b(?!\w+_cast|\w+Tensor\b)(\w+)\s*<([^;(){}]*)>\s*[\w(]"
)
_ARITHMETIC = re.compile(
    r"\b(?:Adds?|Sub|Muls?|Div|Maxs?|Mins?|Exp|Ln|Sqrt|Abs|Relu|Cast|Axpy|Mmad"
    r"|Compare\w*|\w*Reduce(?:Sum|Max|Min))\s*[(<]"
)


class Mismatch(NamedTuple):
    instance: str
    offset: int


class ElementTypes:
    """Of a kernel whose own files have this `source`."""

    def __init__(self, source: str) -> None:
        self._macros = set(re.findall(r"\b(?:ORIG_)?DTYPE_(\w+)", source))
        self._computes = bool(_ARITHMETIC.search(source))

    def ports(self, kernel: KernelSource) -> dict[Tensor, set[str]]:
        """Those whose type only the key can tell, with what they are elsewhere."""
        own = kernel.variant.tensors if kernel.variant else ()
        if not kernel.operator or any(t.name.upper() in self._macros for t in own):
            return {}
        every = [t for variant in kernel.operator.variants for t in variant.tensors]
        others = {
            port: {_c_type(t) for t in every if t[:2] == port[:2]} - {_c_type(port)}
            for port in own
        }
        varying = {port: types for port, types in others.items() if types}
        return varying if all(_c_type(p) in _ELEMENTS for p in varying) else {}

    def mismatch(
        self, ports: dict[Tensor, set[str]], steps: Sequence[Stretch | Choice]
    ) -> Mismatch | None:
        """An instance for another variant's type, where this one's has none."""
        code = [step for step in steps if isinstance(step, Stretch)]
        if any(_is_open_choice(step, code) for step in steps):
            return None
        found = [
            (Mismatch(f"{m[1]}<{' '.join(m[2].split())}>", part.offset), m[2])
            for part in code
            for m in _INSTANCE.finditer(part.text)
        ]
        arguments = " ".join(listed for _, listed in found)
        if cpp.UNKNOWN in arguments or self._serves(_ELEMENT.findall(arguments), ports):
            return None
        foreign = set().union(*ports.values())
        return next(
            (each for each, listed in found if foreign & {*_ELEMENT.findall(listed)}),
            None,
        )

    def _serves(self, types: Iterable[str], ports: Iterable[Tensor]) -> bool:
        """A kernel that only moves data may do so in any type that is no wider."""
        pairs = ((_ELEMENTS[t], _ELEMENTS[_c_type(p)]) for t in types for p in ports)
        return any(a == b if self._computes else a[0] <= b[0] for a, b in pairs)


def _is_open_choice(step: Stretch | Choice, code: Sequence[Stretch]) -> bool:
    """Whether a call hangs on the tiling data, which may carry the dtype too."""
    if isinstance(step, Stretch) or step.taken is not None:
        return False
    inside = (part for part in code if step.arm.start <= part.offset < step.arm.end)
    return step.in_macro or any("(" in part.text for part in inside)


def _c_type(tensor: Tensor) -> str:
    return C_TYPES.get(tensor.dtype, "")
