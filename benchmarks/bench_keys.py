"""Key discovery against preprocessing everything, and the table at 100,000 keys."""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pcpp
from PySide6.QtCore import QSortFilterProxyModel, Qt
from PySide6.QtWidgets import QApplication

from benchmarks.measure import Figure, best_time
from opscope.ascendc import KeySet, inspect_kernel
from opscope.base import InputError, Settings, Task, resource_path
from opscope.case import Case
from opscope.ui.shell import Workbench
from opscope.ui.views.keys._key_table import KeyTable
from opscope.ui.views.keys._view import KeysView

_ENTRY = "__global__ __aicore__ void demo(GM_ADDR x) {{\n{}\n}}\n"
_METHOD = """template <typename T> __aicore__ inline void Op{0}<T>::Run(uint32_t n) {{
    LocalTensor<T> x = queue.template DeQue<T>();  // one tile
    for (uint32_t i = 0; i < CEIL(n, 32); ++i) {{ Muls(x[i], x[i], (T)2, n); }}
}}
"""


def _keys(path: Path) -> KeySet:
    return inspect_kernel(Case(path), settings=Settings(), task=Task()).keyset


def _preprocess_all(path: Path) -> None:
    preprocessor = pcpp.Preprocessor()
    preprocessor.add_path(str(path.parent))
    prelude = resource_path("ascendc", "prelude.h").read_text()
    preprocessor.parse(prelude + path.read_text())
    preprocessor.write(io.StringIO())


def _operator(folder: Path) -> Path:
    """20 headers of 500 lines, and 40 keys."""
    head = "#define CEIL(a, b) (((a) + (b) - 1) / (b))\n"
    for index in range(20):
        methods = "".join(map(_METHOD.format, range(125)))
        (folder / f"part{index}.h").write_text(f"#pragma once\n{methods}")
        head += f'#include "part{index}.h"\n'
    body = "\n".join(f"if (TILING_KEY_IS({key})) {{}}" for key in range(40))
    return _written(folder / "operator.cpp", head + _ENTRY.format(body))


def _template(path: Path, fields: int) -> Path:
    """Ten values in each field."""
    names, values = "ABCDEFGHIJKL"[:fields], "ASCENDC_TPL_UI_RANGE, 1, 0, 9"
    declared = ", ".join(f"ASCENDC_TPL_UINT_DECL({n}, 4, {values})" for n in names)
    selected = ", ".join(f"ASCENDC_TPL_UINT_SEL({n}, {values})" for n in names)
    return _written(
        path,
        f"ASCENDC_TPL_ARGS_DECL(Demo, {declared});\n"
        f"ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL({selected}));\n{_ENTRY.format('')}",
    )


def _written(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def _refuse(path: Path) -> None:
    with contextlib.suppress(InputError):
        _keys(path)
        raise RuntimeError(f"{path.name} was not refused")


def _milliseconds(work: Callable[[], object], table: KeyTable) -> float:
    started = time.perf_counter()
    work()
    while table.busy:
        QApplication.processEvents()
    QApplication.processEvents()
    return 1000 * (time.perf_counter() - started)


def figures(scratch: Path) -> Iterator[Figure]:
    operator = _operator(scratch)
    seconds = best_time(partial(_keys, operator))
    yield Figure(
        "Keys of a generated operator of 10,000 lines", seconds, "s",
        "pcpp on all of it", best_time(partial(_preprocess_all, operator), 1),
        "under 0.5 s", seconds < 0.5,
    )  # fmt: skip

    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    for name, path in {
        "an include cycle": _written(scratch / "a.cpp", '#include "a.cpp"\n' * 2),
        "a runaway macro": _written(scratch / "b.cpp", f"{doubling}TILING_KEY_IS(M60)"),
        "10^12 keys": _template(scratch / "c.cpp", 12),
        "a truncated ELF": _written(scratch / "d.o", "\x7fELF"),
    }.items():
        refusal = best_time(partial(_refuse, path))
        yield Figure(f"Refuse {name}", refusal, "s", "reading that operator", seconds)
    yield from _table_figures(_template(scratch / "many.cpp", 5))


def _table_figures(path: Path) -> Iterator[Figure]:
    app = QApplication([])
    window = Workbench()
    window.resize(1366, 768)
    window.show()
    started = time.perf_counter()
    view = window.nav.open_path(path)
    assert isinstance(view, KeysView)
    while not window.jobs.idle:
        app.processEvents()
        time.sleep(0.005)
    opened = time.perf_counter() - started
    yield Figure(
        "Open 100,000 keys in the window", opened, "s",
        "finding them without a window", best_time(partial(_keys, path), 1),
    )  # fmt: skip

    page, descending = view.keys_page, Qt.SortOrder.DescendingOrder
    proxy = QSortFilterProxyModel()
    proxy.setSourceModel(page.table.view.model())
    proxy.rowCount()
    baseline = _milliseconds(partial(proxy.setFilterFixedString, "12"), page.table)
    proxy.setSourceModel(None)
    header = page.table.view.horizontalHeader()
    sorts = [
        _milliseconds(partial(header.setSortIndicator, column, descending), page.table)
        for column in reversed(range(header.count()))
    ]
    filters = []
    page.filter.blockSignals(True)  # or the pause in typing would filter again
    for text in ("12", "A=1 B=2", "aiv", ""):
        page.filter.setText(text)
        filters.append(_milliseconds(page.apply_filter, page.table))
    for name, times in (("Sort", sorts), ("Filter", filters)):
        yield Figure(
            f"{name} 100,000 keys, slowest case", max(times), "ms",
            "Qt's proxy model filtering one column", baseline,
        )  # fmt: skip
    window.shut_down()
    app.quit()
