"""Which bytes of a memory have been written."""

import math
from collections.abc import Sequence

import numpy as np

from opscope.chip._events import Footprint
from opscope.tensors import Array


class Shadow:
    """One cell for each `_unit` bytes, as coarse as the accesses so far allow."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.is_blank = True
        self._unit = 0
        self._cells: Array | None = None
        # Loops come back to the same bytes, and what was written stays so.
        self._written: set[tuple[int, Footprint]] = set()

    def grow(self, size: int) -> None:
        if self._knows(0, whole := Footprint(self.size)):
            self._runs(0, whole)[...] = True
        self.size = size
        if self._cells is not None:
            self._cells = np.pad(self._cells, (0, size // self._unit + 1))

    def mark(self, address: int, footprint: Footprint) -> None:
        self.is_blank = False
        if not self._knows(address, footprint):
            self._written.add((address, footprint))
            if footprint.length < self.size:
                self._runs(address, footprint)[...] = True

    def covers(self, address: int, footprint: Footprint) -> bool:
        if self._knows(address, footprint):
            return True
        if self.is_blank or not self._runs(address, footprint).all():
            return False
        self._written.add((address, footprint))
        return True

    def touches(self, address: int, footprint: Footprint) -> bool:
        """Whether any of these bytes was written."""
        return not self.is_blank and (
            self._knows(address, footprint)
            or bool(self._runs(address, footprint).any())
        )

    def elements(
        self, address: int, shape: Sequence[int], strides: Sequence[int], size: int
    ) -> Array:
        """For each element of `size` bytes, whether all of it was written."""
        if self._knows(0, Footprint(self.size)):
            return np.ones(shape, bool)
        return np.asarray(self._view(address, shape, strides, size).all(-1))

    def _knows(self, address: int, footprint: Footprint) -> bool:
        written = self._written
        return (address, footprint) in written or (0, (self.size, (), ())) in written

    def _runs(self, address: int, footprint: Footprint) -> Array:
        length, counts, strides = footprint
        return self._view(address, counts, strides, length)

    def _view(
        self, address: int, shape: Sequence[int], strides: Sequence[int], size: int
    ) -> Array:
        unit = math.gcd(self._unit, address, size, *strides)
        if self._cells is None:
            self._cells = np.zeros(-(-self.size // unit), bool)
        elif unit != self._unit:
            self._cells = np.repeat(self._cells, self._unit // unit)
        self._unit = unit
        steps = [stride // unit for stride in strides]
        return np.ndarray(
            (*shape, size // unit), bool, self._cells, address // unit, (*steps, 1)
        )
