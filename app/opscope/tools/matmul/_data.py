"""A case's inputs, the result that they must give, and how far off it may be.

Inputs are small integers, so every order of summation gives the same bits. None is
zero, so that a dropped or repeated term always shows.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from opscope.tensors import Array, DType, round_to
from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._types import MX_BLOCK, MX_SCALE

_Exact = NDArray[np.float64]

_F4_MAGNITUDES = (0.5, 1, 1.5, 2, 3, 4, 6)
_MX_SCALES = (1.0, 2.0, 4.0, 8.0)
# Half of -ln(1e-12): the odds that a partial sum passes the bound in `_tolerance`.
_SURPRISE = 14


@dataclass(frozen=True)
class CaseData:
    """`inputs` are the function's arguments. A `tolerance` of None means exact."""

    inputs: tuple[Array, ...]
    expected: Array
    tolerance: Array | None


def case_data(case: MatmulCase) -> CaseData:
    """The values depend on the seed, the types and the shape, and on nothing else."""
    m, k, n = case.shape
    types = case.types
    random = np.random.default_rng([case.seed, m, k, n])
    magnitudes = _input_magnitudes(case)
    lhs, rhs = _draw(random, magnitudes, (m, k)), _draw(random, magnitudes, (n, k))
    if types.scaled:
        lhs_blocks, lhs_scales, lhs = _block_scaled(random, lhs, case)
        rhs_blocks, rhs_scales, rhs = _block_scaled(random, rhs, case)
        inputs = [lhs_blocks, rhs_blocks, lhs_scales, rhs_scales]
    else:
        stored = (lhs, rhs if case.transpose_rhs else rhs.T)
        inputs = [x.astype(types.input.numpy, order="C") for x in stored]
    exact = lhs @ rhs.T
    if case.accumulate:
        start = _draw(random, _magnitudes(types.accumulator), (m, n))
        inputs.append(start.astype(types.accumulator.numpy))
        exact += start
    if types.accumulator.is_float:
        expected = round_to(exact, types.accumulator)
    else:
        expected = exact.astype(np.int64).astype(types.accumulator.numpy)  # wraps
    tolerance = _tolerance(lhs, rhs, exact, types.accumulator) if types.narrow else None
    return CaseData(tuple(inputs), expected, tolerance)


def _magnitudes(dtype: DType) -> _Exact:
    if dtype.bits == 4:
        return np.array(_F4_MAGNITUDES)
    return np.arange(1.0, 1 + (2 if dtype.mlir == "bf16" else max(2, dtype.bits // 4)))


def _input_magnitudes(case: MatmulCase) -> _Exact:
    """For a narrow accumulator, so few that most sums stay exact in spite of it."""
    magnitudes = _magnitudes(case.types.input)
    while case.types.narrow and len(magnitudes) > 1:
        variance = case.shape.k * np.mean(np.square(magnitudes)) ** 2
        if 2 * _SURPRISE * variance <= _exact_range(case.types.accumulator) ** 2:
            break
        magnitudes = magnitudes[:-1]
    return magnitudes


def _draw(
    random: np.random.Generator, magnitudes: _Exact, shape: tuple[int, int]
) -> _Exact:
    values = np.concatenate([-magnitudes, magnitudes])
    return values[random.integers(len(values), size=shape, dtype=np.uint8)]


def _block_scaled(
    random: np.random.Generator, values: _Exact, case: MatmulCase
) -> tuple[Array, Array, _Exact]:
    """The stored blocks, their scales, and the matrix that the two stand for."""
    rows, k = values.shape
    count = -(-k // MX_BLOCK)
    padded = np.pad(values, ((0, 0), (0, count * MX_BLOCK - k)))
    blocks = padded.reshape(rows, count, MX_BLOCK)
    scales = random.choice(_MX_SCALES, (rows, count))
    stored = blocks.astype(case.types.input.numpy)
    if case.types.packed:
        codes = stored.view(np.uint8)
        stored = (codes[..., 0::2] | codes[..., 1::2] << 4).view(np.int8)
    scaled = (blocks * scales[..., None]).reshape(padded.shape)
    return stored, scales.astype(MX_SCALE.numpy), scaled


def _exact_range(accumulator: DType) -> float:
    """Every integer up to this one has a representation."""
    return 2 / accumulator.epsilon


def _tolerance(lhs: _Exact, rhs: _Exact, exact: _Exact, accumulator: DType) -> Array:
    """Per element: by how much a partial sum may leave the range of exact integers.

    In whatever order a device adds the random terms, its partial sums are a random
    walk that ends at `exact`, and `peak` bounds that walk. A narrow accumulator stalls
    at the end of the range, so all that lies beyond it may be lost.
    """
    variance = np.square(lhs) @ np.square(rhs).T
    half = np.abs(exact) / 2
    peak = half + np.sqrt(np.square(half) + _SURPRISE * variance)
    return np.asarray(np.maximum(peak - _exact_range(accumulator), 0), np.float32)
