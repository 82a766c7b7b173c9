"""Fourier transforms."""

from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import Tensor, real
from opscope.interpret.torch._table import Family, op


@op(Family.SPECTRUM, "fft_fft")
def fft(x: Tensor, size: int | None, dim: int, norm: Any) -> Tensor:
    return np.fft.fft(real(x), size, dim, norm)


@op(Family.SPECTRUM, "fft_ifft")
def ifft(x: Tensor, size: int | None, dim: int, norm: Any) -> Tensor:
    return np.fft.ifft(real(x), size, dim, norm)


@op(Family.SPECTRUM, "fft_rfft")
def rfft(x: Tensor, size: int | None, dim: int, norm: Any) -> Tensor:
    return np.fft.rfft(real(x), size, dim, norm)


@op(Family.SPECTRUM, "fft_irfft")
def irfft(x: Tensor, size: int | None, dim: int, norm: Any) -> Tensor:
    return np.fft.irfft(real(x), size, dim, norm)


@op(Family.SPECTRUM, "fft_fft2 fft_fftn")
def fftn(x: Tensor, sizes: list[int] | None, dims: list[int], norm: Any) -> Tensor:
    return np.fft.fftn(real(x), sizes, transformed(x, sizes, dims), norm)


@op(Family.SPECTRUM, "fft_ifft2 fft_ifftn")
def ifftn(x: Tensor, sizes: list[int] | None, dims: list[int], norm: Any) -> Tensor:
    return np.fft.ifftn(real(x), sizes, transformed(x, sizes, dims), norm)


@op(Family.SPECTRUM, "fft_rfft2 fft_rfftn")
def rfftn(x: Tensor, sizes: list[int] | None, dims: list[int], norm: Any) -> Tensor:
    return np.fft.rfftn(real(x), sizes, transformed(x, sizes, dims), norm)


@op(Family.SPECTRUM, "fft_irfft2 fft_irfftn")
def irfftn(x: Tensor, sizes: list[int] | None, dims: list[int], norm: Any) -> Tensor:
    return np.fft.irfftn(real(x), sizes, transformed(x, sizes, dims), norm)


def transformed(x: Tensor, sizes: list[int] | None, dims: list[int]) -> list[int]:
    return dims or list(range(-len(sizes or x.shape), 0))


def scaling(code: int, forward: bool) -> str:
    """NumPy's name for a division by 1, by the root of the size, or by the size."""
    return ("backward", "ortho", "forward")[code if forward else 2 - code]


@op(Family.SPECTRUM, "_fft_c2c")
def fft_c2c(x: Tensor, dims: list[int], norm: int, forward: bool) -> Tensor:
    return (fftn if forward else ifftn)(x, None, dims, scaling(norm, forward))


@op(Family.SPECTRUM, "_fft_r2c")
def fft_r2c(x: Tensor, dims: list[int], norm: int, one_sided: bool) -> Tensor:
    return (rfftn if one_sided else fftn)(x, None, dims, scaling(norm, True))


@op(Family.SPECTRUM, "_fft_c2r")
def fft_c2r(x: Tensor, dims: list[int], norm: int, last_size: int) -> Tensor:
    sizes = [*(x.shape[dim] for dim in dims[:-1]), last_size]
    return irfftn(x, sizes, dims, scaling(norm, False))
