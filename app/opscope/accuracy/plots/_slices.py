"""How much of each slice of a tensor is wrong."""

import math

import numpy as np

from opscope.accuracy.plots._errors import PairErrors
from opscope.accuracy.plots._plane import Plane, Projection
from opscope.base import Task
from opscope.tensors import Array

MAX_SLICES = 1024
_SAMPLE = 128  # elements of each


def wrong_shares(survey: PairErrors, axes: tuple[int, ...], *, task: Task) -> Array:
    """By index along one or two axes: estimated, but 0 only where none is wrong."""
    shape = survey.shape
    other = next(axis for axis in range(len(shape)) if axis not in axes)
    projection = Projection(axes[0], (*axes, other)[1], (None,) * len(shape))
    wrong = Plane(survey, projection, "mask").overview(task=task).wrong
    wrong = wrong if len(axes) == 2 else np.asarray(wrong.any(1))
    sample = np.random.default_rng(0).integers(math.prod(shape), size=_SAMPLE)
    index = list(np.unravel_index(sample, shape))
    grid = np.indices(wrong.shape, sparse=True)
    for at, axis in enumerate(axes):
        index[axis] = grid[at][..., None]
    flat = np.ravel_multi_index(index, shape)
    shares = survey.values(flat, "mask").wrong.mean(-1)
    return np.atleast_2d(np.where(wrong, np.maximum(shares, 1 / _SAMPLE), 0))
