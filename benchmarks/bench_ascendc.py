"""An Ascend C operator on the CPU: the edit loop, a large add and a matmul."""

import functools
import itertools
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Figure, best_time
from opscope.ascendc.cpu import tile_case
from opscope.base import Settings, Task, resource_path
from opscope.case import Case
from opscope.check import Result, check

_ELEMENTS = 1 << 24
_ADD = Path(__file__).parent / "kernels" / "add.cpp"


def _check(case: Case) -> Result:
    result = check(case, settings=Settings(), task=Task())
    assert result.passed, result.report()
    return result


def figures(scratch: Path) -> Iterator[Figure]:
    folder = shutil.copytree(resource_path("examples", "scale_shift"), scratch / "op")
    case = Case(folder).changed(expect={"y": "x * scale + shift"})
    started = time.perf_counter()
    _check(case)
    first = time.perf_counter() - started
    kernel, edits = folder / "op_kernel" / "scale_shift.cpp", itertools.count()

    def edit() -> None:
        kernel.write_text(f"{kernel.read_text()}int edit{next(edits)};\n")
        _check(case)

    cold = "the first check, which builds the runtime", first
    seconds = best_time(edit)
    name = "Edit a kernel, to its new verdict"
    yield Figure(name, seconds, "s", *cold, "under 3 s", seconds < 3)
    seconds = best_time(lambda: tile_case(case, settings=Settings(), task=Task()))
    yield Figure("The tiling of a shape", seconds, "s", *cold)

    x, y = np.random.default_rng(0).standard_normal((2, _ELEMENTS), np.float32)
    files = {name: str(scratch / f"{name}.npy") for name in ("x", "y", "sum")}
    for file, array in zip(files.values(), (x, y, x + y), strict=True):
        np.save(file, array)
    add = Case(_ADD).changed(
        tensors={"x": files["x"], "y": files["y"], "z": f"float32[{_ELEMENTS}]"},
        attributes={"length": str(_ELEMENTS // 32)},
        expect={"z": files["sum"]},
        block_dim=32,
    )
    runs = (_check(add).run for _ in range(5))
    seconds = min(run.seconds for run in runs if run and run.seconds)
    plain = best_time(lambda: x + y)
    name = "Add 16M float32 under the sanitizer"
    yield Figure(name, seconds, "s", "NumPy", plain, "15 times", seconds < 15 * plain)

    def by_hand() -> None:
        a, b, want = map(np.load, files.values())
        np.testing.assert_allclose(a + b, want)

    whole = best_time(lambda: _check(add))
    name = "The whole check of it, from files"
    yield Figure(name, whole, "s", "load, add and numpy.testing", best_time(by_hand))
    yield from _matmuls()


def _matmuls() -> Iterator[Figure]:
    """Each is a whole check, with its reference, once the operator is built."""
    spec, product = "float16[1024,1024]", "a.astype('f') @ b.astype('f')"
    a = np.random.default_rng(0).standard_normal((1024, 1024)).astype(np.float16)
    plain = "NumPy's product", best_time(lambda: a.astype("f") @ a.astype("f"))
    for example, how, reference in (
        ("matmul_relu", "from Mmad and vector cores", f"np.maximum({product}, 0)"),
        ("matmul_object", "by the Matmul object", product),
    ):
        case = Case(resource_path("examples", example)).changed(
            tensors={"a": spec, "b": spec}, expect={"y": reference}
        )
        _check(case)
        seconds = best_time(functools.partial(_check, case))
        name = f"Check a 1024-cubed float16 matmul {how}"
        yield Figure(name, seconds, "s", *plain, "under 5 s", seconds < 5)
