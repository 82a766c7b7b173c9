"""The reductions behind the plots, against plain NumPy on the whole tensor."""

import ml_dtypes
import numpy as np
import pytest

from opscope.accuracy import STANDARDS, Context, Tiling, compare
from opscope.accuracy.plots import (
    PairErrors,
    Plane,
    Projection,
    Window,
    distributions,
    grid_lines,
)
from opscope.base import Task
from opscope.case import Criteria
from opscope.tensors import DTYPES, round_to

LIMIT = 900_000


def numbered_errors(shape, seed=0):
    """A pair in which no two elements are off by nearly the same amount."""
    size = int(np.prod(shape))
    errors = 1.0001 ** np.random.default_rng(seed).permutation(size).reshape(shape)
    return PairErrors(np.zeros(shape), errors, Criteria(atol=LIMIT), Context()), errors


def cell_maxima(plane, cell):
    cuts = [np.arange(0, n, step) for n, step in zip(plane.shape, cell, strict=True)]
    return np.maximum.reduceat(np.maximum.reduceat(plane, cuts[0], 0), cuts[1], 1)


@pytest.mark.parametrize("seed", range(12))
def test_each_cell_holds_its_worst_element(seed):
    rng = np.random.default_rng(seed)
    shape = [(7, 9), (3, 70, 700), (5, 4, 33, 210), (300, 2, 3, 2, 40)][seed % 4]
    survey, errors = numbered_errors(shape, seed)
    rows, columns = rng.choice(len(shape), 2, replace=False).tolist()
    fixed = tuple(
        None if axis in (rows, columns) or rng.random() < 0.6 else int(rng.integers(n))
        for axis, n in enumerate(shape)
    )
    plane = Plane(survey, Projection(rows, columns, fixed), "absolute")
    cut = errors[
        tuple(slice(None) if at is None else slice(at, at + 1) for at in fixed)
    ]
    wanted = np.moveaxis(cut, (rows, columns), (0, 1))
    wanted = wanted.max(axis=tuple(range(2, len(shape))))
    top, left = (int(rng.integers(n)) for n in wanted.shape)
    window = Window(range(top, plane.height), range(left, plane.width))
    cell = tuple(rng.integers(1, 6, 2).tolist())

    raster = plane.raster(window, cell, task=Task())

    wanted = cell_maxima(wanted[top:, left:], cell)
    np.testing.assert_array_equal(errors.ravel()[raster.flat], wanted)
    np.testing.assert_array_equal(raster.wrong, wanted > LIMIT)
    np.testing.assert_allclose(raster.errors, wanted.ravel(), rtol=1e-5)


def test_coarsening_keeps_the_worst_and_the_cells_places():
    survey, errors = numbered_errors((100, 130))
    plane = Plane(survey, Projection.default(errors.shape), "absolute")
    fine = plane.raster(plane.whole, (2, 2), task=Task())
    coarse = fine.coarsened(Window(range(13, 100), range(7, 61)), (6, 4))
    assert coarse.origin == (12, 4)
    wanted = cell_maxima(errors[12:, 4:64], (6, 4))
    np.testing.assert_array_equal(errors.ravel()[coarse.flat], wanted)


def test_a_fold_has_no_cells_after_the_last_element():
    survey, _ = numbered_errors((2, 5))
    plane = Plane(survey, Projection(fold=4), "absolute")
    raster = plane.overview(task=Task())
    assert raster.exists.tolist() == [
        [True] * 4,
        [True] * 4,
        [True, True, False, False],
    ]
    assert raster.flat[raster.exists].tolist() == list(range(10))
    assert (plane.worst_at(2, 1), plane.worst_at(2, 2)) == (9, None)


def test_a_mismatch_outranks_a_larger_error_that_is_tolerated():
    golden = np.array([[1000, 1e-3]], np.float16)
    actual = np.array([[1001, 0.5]], np.float16)
    survey = PairErrors(golden, actual, Criteria(), Context())
    assert (
        Plane(survey, Projection(fold=2), "absolute").overview(task=Task()).worst() == 1
    )


@pytest.mark.parametrize(
    "name",
    [name for name, s in STANDARDS.items() if not s.dtypes or "float32" in s.dtypes],
)
def test_the_plots_mark_as_many_mismatches_as_the_verdict_counts(name):
    rng = np.random.default_rng(1)
    golden = rng.standard_normal((40, 50)).astype(np.float32)
    noise = 10.0 ** rng.uniform(-7, 0, golden.shape)
    actual = (golden + noise).astype(np.float32 if "hf32" in name else np.float16)
    actual[3, 4] = np.nan
    context = Context(third=golden.astype(actual.dtype))
    found = compare(
        golden, actual, Criteria(name), context=context, explain=False, task=Task()
    )
    survey = PairErrors(golden, actual, Criteria(name), context)
    plane = Plane(survey, Projection.default(golden.shape), "mask")
    assert plane.overview(task=Task()).wrong.sum() == found.mismatches > 0


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_can_be_surveyed(dtype):
    golden = round_to(np.full((3, 4), 1.0), dtype)
    actual = golden.copy()
    actual[1, 2] = round_to([0.25 * dtype.is_float], dtype)[0]
    found = distributions(
        PairErrors(golden, actual, Criteria(), Context()), task=Task()
    )
    assert [(e.index, e.golden, e.wrong) for e in found.worst] == [((1, 2), 1, True)]


def test_profiles_and_the_worst_elements():
    survey, errors = numbered_errors((3, 2500, 20))
    found = distributions(survey, task=Task())
    for axis, (step, mismatches, largest) in enumerate(found.profiles):
        along = np.moveaxis(errors, axis, 0).reshape(errors.shape[axis], -1)
        cuts = np.arange(0, len(along), step)
        assert (largest == np.maximum.reduceat(along.max(1), cuts)).all()
        assert (mismatches == np.add.reduceat((along > LIMIT).sum(1), cuts)).all()
    wanted = np.argsort(-errors, axis=None)[: len(found.worst)]
    assert [element.flat for element in found.worst] == wanted.tolist()


def test_histograms_count_every_element_once():
    golden = np.ones(7, np.float16)
    actual = golden + np.array([0, 0, 1, 2, 3, 1024, np.nan], np.float16) / 1024
    found = distributions(
        PairErrors(golden, actual, Criteria(), Context()), task=Task()
    )
    exact, non_finite, powers, counts, mismatches = found.ulps
    assert (exact, non_finite) == (2, 1)
    assert powers[counts > 0].tolist() == [0, 1, 2, 10]
    assert powers[mismatches > 0].tolist() == [2, 10]
    assert found.absolute.powers.tolist() == (powers - 10).tolist()


def test_the_density_of_a_doubled_output_lies_above_the_diagonal():
    golden = np.linspace(1, 2, 1000, dtype=np.float32)
    survey = PairErrors(golden, 2 * golden, Criteria(), Context())
    counts = distributions(survey, task=Task()).density.counts
    actual_bins, golden_bins = np.nonzero(counts)
    assert counts.sum() == 1000
    assert (actual_bins > golden_bins).all()


@pytest.mark.parametrize(
    ("dtype", "value", "bits"),
    [
        (np.float16, -1.5, "0xBE00  1 01111 1000000000"),
        (">f2", -1.5, "0xBE00  1 01111 1000000000"),
        (ml_dtypes.bfloat16, 1, "0x3F80  0 01111111 0000000"),
        (ml_dtypes.float8_e4m3fn, 448, "0x7E  0 1111 110"),
        (ml_dtypes.int4, -1, "0xF  1111"),
        (np.int16, -2, "0xFFFE  11111111 11111110"),
    ],
)
def test_an_elements_bits(dtype, value, bits):
    array = np.array([value], dtype)
    assert (
        PairErrors(array, array, Criteria(), Context()).element(0).actual_bits == bits
    )


@pytest.mark.parametrize(
    ("grid", "tiling", "lines"),
    [
        ("tiles", Tiling((3, 8)), [[0, 3, 10, 3], [8, 0, 8, 4]]),
        ("tiles", Tiling(tile_edges={1: (0, 3, 4)}), [[3, 0, 3, 4], [4, 0, 4, 4]]),
        ("cores", Tiling(cores=2), [[0, 2, 10, 2]]),
        ("cores", Tiling(block=25), [[5, 2, 10, 2], [0, 3, 5, 3], [5, 2, 5, 3]]),
    ],
)
def test_grid_lines(grid, tiling, lines):
    survey, errors = numbered_errors((4, 10))
    plane = Plane(survey, Projection.default(errors.shape), "mask")
    raster = plane.overview(task=Task())
    assert grid_lines(plane, raster, grid, tiling, (20, 20)).tolist() == lines


def test_32_byte_blocks_go_by_the_actuals_type_and_vanish_when_crowded():
    golden = np.zeros((1, 40), np.float32)
    survey = PairErrors(golden, golden.astype(np.float16), Criteria(), Context())
    plane = Plane(survey, Projection(fold=40), "mask")
    raster = plane.overview(task=Task())
    assert grid_lines(plane, raster, "bytes", Tiling(), (9, 9))[:, 0].tolist() == [
        16,
        32,
    ]
    assert grid_lines(plane, raster, "bytes", Tiling(), (9, 0.1)) is None
