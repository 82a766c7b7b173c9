"""Which blocks of each launch may run in lockstep, as far as is known."""

from collections.abc import Sequence

import numpy as np

from opscope.tensors import Array

_MAX_LANES = 128  # each has its own on-chip memories
_MAX_SPLITS = 4  # each costs a new start


class Gangs:
    def __init__(self, *, allowed: bool) -> None:
        self.allowed = allowed
        self.used = False
        self._labels: dict[int, Array] = {}
        self._splits = 0

    def of(self, launch: int, blocks: int) -> list[list[int]]:
        if not self.allowed:
            return [[block] for block in range(blocks)]
        labels = self._labels.setdefault(launch, np.arange(blocks) // _MAX_LANES)
        gangs: dict[int, list[int]] = {}
        for block, label in enumerate(labels.tolist()):
            gangs.setdefault(label, []).append(block)
        self.used |= len(gangs) < blocks
        return list(gangs.values())

    def split(self, launch: int, gang: Sequence[int], keys: Array | None) -> None:
        self._splits += 1
        if keys is None or self._splits > _MAX_SPLITS:
            self.allowed = False
            return
        labels = self._labels[launch]
        labels[gang] = labels.max() + 1 + np.unique(keys, return_inverse=True)[1]
