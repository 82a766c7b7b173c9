"""Memories that a block's cube core and its vector cores both reach, on Ascend950."""

from collections import Counter
from collections.abc import Hashable

from opscope.chip import CoreId
from opscope.interpret import Memory

_VECTOR_CORES = (0, 1)


class CoupledMemories:
    """Of the cores that run together. Each vector core has a UB; all share one L1."""

    def __init__(self) -> None:
        self._memories: dict[Hashable, list[Memory]] = {}
        self._allocations = Counter[Hashable]()

    def get(
        self, core: CoreId, name: str, size: int, lanes: int, key: Hashable = None
    ) -> Memory:
        """For a cube core, the UB is the first vector core's."""
        key = core.block, name, key
        if key not in self._memories:
            owners = _VECTOR_CORES if name == "UB" else (0,)
            made = [Memory(name, size, shared=False, lanes=lanes) for _ in owners]
            for memory in made:
                memory.coupled = True
            made[0].twin = made[1] if made[1:] else None
            self._memories[key] = made
        return self._memories[key][core.sub_block or 0 if name == "UB" else 0]

    def allocate(
        self, core: CoreId, name: str, size: int, lanes: int, number: int
    ) -> Memory:
        """The n-th allocation with this number is the same on both sides."""
        self._allocations[core, number] += 1
        key = number, self._allocations[core, number], size
        return self.get(core, name, size, lanes, key)
