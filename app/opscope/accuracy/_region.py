"""A box within a tensor, and its name."""

import math
from dataclasses import dataclass

import numpy as np

from opscope.tensors import Array, Shape


@dataclass(frozen=True)
class Region:
    """A range of indices for each axis of `shape`."""

    shape: Shape
    ranges: tuple[range, ...]

    @classmethod
    def around(cls, flat: Array, shape: Shape) -> "Region":
        """The smallest that holds the elements, which may be a sample of its own.

        An axis counts as whole if they come as near to its ends as chance would.
        """
        ranges = []
        for length, index in zip(
            shape, np.unravel_index(flat, shape or 1), strict=False
        ):
            seen, counts = np.unique(index, return_counts=True)
            start, stop = int(seen[0]), int(seen[-1]) + 1
            gap = int(np.diff(seen).max(initial=1)) - 1
            is_thin = seen.size >= 8 and np.median(counts) < 5
            reach = 2 * gap if is_thin else 0
            is_whole = start <= reach and stop >= length - reach
            ranges.append(range(length) if is_whole else range(start, stop))
        return cls(shape, tuple(ranges))

    @property
    def narrowed_axes(self) -> int:
        return sum(len(r) < n for r, n in zip(self.ranges, self.shape, strict=True))

    @property
    def share(self) -> float:
        """Of the tensor's elements."""
        return math.prod(map(len, self.ranges)) / math.prod(self.shape)

    @property
    def words(self) -> str:
        """Such as "batch 1, head 5" or "rows 320 to 332"; empty for the whole."""
        parts = []
        for axis, indices in enumerate(self.ranges):
            one, many = axis_nouns(self.shape, axis)
            if len(indices) == 1 < self.shape[axis]:
                parts.append(f"{one} {indices[0]:,}")
            elif len(indices) < self.shape[axis]:
                parts.append(f"{many} {indices[0]:,} to {indices[-1]:,}")
        return ", ".join(parts)

    def to_json(self) -> dict[str, object]:
        return {"ranges": [[r.start, r.stop] for r in self.ranges], "words": self.words}


def axis_nouns(shape: Shape, axis: int) -> tuple[str, str]:
    """In the singular and the plural. Four axes are taken for attention's or NCHW."""
    rank = len(shape)
    if rank - axis <= 2:
        noun = "element" if rank == 1 else "column" if axis == rank - 1 else "row"
    elif axis == 0:
        return "batch", "batches"
    elif rank == 4:
        noun = "channel" if shape[-1] % 16 else "head"
    else:
        return f"axis {axis} index", f"axis {axis} indices"
    return noun, f"{noun}s"
