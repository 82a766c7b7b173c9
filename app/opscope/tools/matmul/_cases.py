"""One matmul test, and the names that tell it from every other."""

import re
from dataclasses import dataclass

from opscope.tools.matmul._shapes import Shape
from opscope.tools.matmul._tilings import DEFAULT_TILING, TileConfig
from opscope.tools.matmul._types import TypePair


@dataclass(frozen=True)
class MatmulCase:
    """`dynamic` holds those letters of ``mkn`` whose size is ``?`` in the source."""

    types: TypePair
    shape: Shape
    accumulate: bool = False
    transpose_rhs: bool = False
    dynamic: str = ""
    tiling: TileConfig = DEFAULT_TILING
    seed: int = 0

    @property
    def name(self) -> str:
        return self._spell(str(self.shape), f"dyn_{self.dynamic}" * bool(self.dynamic))

    @property
    def function(self) -> str:
        """Cases with the same function name have the same source, and share it."""
        sizes = ("DYN" if s is None else str(s) for s in self.static_sizes)
        return f"matmul_{self._spell('x'.join(sizes), '')}"

    @property
    def static_sizes(self) -> tuple[int | None, ...]:
        return tuple(
            None if letter in self.dynamic else size
            for letter, size in zip("mkn", self.shape, strict=True)
        )

    def _spell(self, shape: str, dynamic: str) -> str:
        parts = (
            str(self.types),
            shape,
            "acc" * self.accumulate,
            "rhsT" * self.transpose_rhs,
            dynamic,
            self.tiling.name * (self.tiling != DEFAULT_TILING),
        )
        return re.sub(r"\W", "_", "_".join(filter(None, parts)))
