"""Comparing two mapped files, beside numpy.testing, torch.testing and msprobe."""

import contextlib
import importlib
import io
import math
import os
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Figure, best_time
from opscope.accuracy import compare_files
from opscope.base import Task
from opscope.tensors import Array

_SHAPE = (8192, 8192)
_ROWS_AT_A_TIME = 512
_SPEEDUP, _MAX_MEGABYTES, _LONGER = 3, 200, 10
Peer = Callable[[Array, Array], object]


def _write(folder: Path, dtype: str, repeats: int = 1) -> dict[str, Path]:
    """A quarter of the results are 1 ULP off; in the faulty file, 0.1% are wrong."""
    rng = np.random.default_rng(0)
    golden = rng.standard_normal((_ROWS_AT_A_TIME, _SHAPE[1]), np.float32).astype(dtype)
    nudged = np.nextafter(golden, rng.choice([-9, 9], golden.shape).astype(dtype))
    correct = np.where(rng.random(golden.shape) < 0.25, nudged, golden)
    faulty = np.where(rng.random(golden.shape) < 0.001, golden + 1, correct)
    blocks = {"golden": golden, "faulty": faulty}
    blocks |= {"correct": correct} if repeats == 1 else {}
    shape = (_SHAPE[0] * repeats, _SHAPE[1])
    paths = {name: folder / f"{name}.npy" for name in blocks}
    for name, block in blocks.items():
        with paths[name].open("wb") as file:
            header = {"descr": block.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            for _ in range(shape[0] // _ROWS_AT_A_TIME):
                block.tofile(file)
            os.fsync(file.fileno())  # or writing back would slow the first timings
    return paths


def _imported(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def _peers() -> dict[str, Any]:
    """Each tool's comparison, or None if it is not installed."""
    torch, msprobe = map(_imported, ("torch", "msprobe.core.compare.npy_compare"))

    def with_numpy(golden: Array, actual: Array) -> None:
        np.testing.assert_allclose(actual, golden, rtol=2e-3, atol=1e-5)

    def with_torch(golden: Array, actual: Array) -> None:
        torch.testing.assert_close(*map(torch.from_numpy, (actual, golden)))

    def with_msprobe(golden: Array, actual: Array) -> None:
        pair = msprobe.CompareResult(actual, golden, False, "")
        pair = msprobe.ValidateTensor().check_tensor(pair)
        msprobe.compare_ops_apply(pair.n_value, pair.b_value, pair.error_flag, "")

    return {
        "numpy.testing": with_numpy,
        "torch.testing": torch and with_torch,
        "msprobe": msprobe and with_msprobe,
    }


def _peer_time(peer: Peer, golden: Array, actual: Array) -> float:
    def run() -> None:
        log = contextlib.redirect_stdout(io.StringIO())
        with log, contextlib.suppress(AssertionError):
            peer(golden, actual)

    return best_time(run, rounds=1)


def _read(*arrays: Array) -> None:
    for array in arrays:
        array.view(np.uint64).max()


def _peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def figures(scratch: Path) -> Iterator[Figure]:
    """The peers get arrays that are already in memory; Opscope opens the files."""
    peers = _peers()
    missing = " and ".join(name for name, peer in peers.items() if not peer)
    lacking = f" ({missing} not installed)" * bool(missing)
    for dtype in ("float32", "float16"):
        paths = _write(scratch, dtype)
        for kind in ("correct", "faulty"):
            title = f"Compare 64M {dtype}, {kind}"
            ours = partial(compare_files, paths["golden"], paths[kind], task=Task())
            pair = np.load(paths["golden"]), np.load(paths[kind])
            times = {n: _peer_time(peer, *pair) for n, peer in peers.items() if peer}
            best = min(times, key=times.__getitem__)
            seconds = math.inf
            for _ in range(3):  # in turns, so that a slow spell falls on both
                seconds = min(seconds, best_time(ours, rounds=1))
                times[best] = min(times[best], _peer_time(peers[best], *pair))
            target = f"{_SPEEDUP} times as fast"
            met = _SPEEDUP * seconds <= times[best]
            baseline = f"{best}, the fastest{lacking}"
            yield Figure(title, seconds, "s", baseline, times.pop(best), target, met)
            times["reading both"] = best_time(partial(_read, *pair))
            yield from (Figure(title, seconds, "s", *peer) for peer in times.items())
        peak, size = _peak_megabytes(ours), 2 * pair[0].nbytes / 1e6
        target, met = f"under {_MAX_MEGABYTES} MB", peak < _MAX_MEGABYTES
        yield Figure(f"{title}: peak", peak, "MB", "both files", size, target, met)

    paths = _write(scratch, "float16", _LONGER)
    ours = partial(compare_files, paths["golden"], paths["faulty"], task=Task())
    longer, title = best_time(ours, rounds=2), "Compare 640M float16, faulty"
    met = longer < 1.25 * _LONGER * seconds
    yield Figure(title, longer, "s", "64M", seconds, f"about {_LONGER} times", met)
    yield Figure(f"{title}: peak", _peak_megabytes(ours), "MB", "64M", peak)
