"""Opening a 1 GB dump log, stepping through stages, and diffing large ones."""

import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication
from rapidfuzz.distance import Indel

from benchmarks.measure import Figure, best_time
from opscope.base import Settings, Task, has_tool
from opscope.pipeline import CompileOptions, compare_texts, compile_source, load_run
from opscope.ui._app import make_workbench
from opscope.ui.pipeline import pipeline_panel

LOG_BYTES = 1 << 30
DIFF_LINES = 50_000
KERNEL = Path(__file__).parents[1] / "tests/cases/kernels/dynamic_axpy.mlir"


def write_log(path: Path) -> None:
    """A real compile's module-scope dumps, over and over."""
    settings = Settings()
    pipeline = "ascend" if has_tool("bishengir-compile", settings) else "iree"
    run = compile_source(
        KERNEL.read_text(),
        KERNEL,
        CompileOptions(pipeline),
        settings=settings,
        task=Task(),
    )
    once = "".join(
        f"// -----// IR Dump After {stage.title} ({stage.label}) "
        f"('builtin.module' operation) //----- //\n{run.text(stage.index)}\n\n"
        for stage in run.stages[1:]
    ).encode()
    with path.open("wb") as file:
        while file.tell() < LOG_BYTES:
            file.write(once)
        os.fsync(file.fileno())


def large_stage(edit_every: int | None) -> str:
    """Edits insert, change and swap; each insertion renumbers all that follows."""
    rng, edits = random.Random(0), random.Random(1)
    lines, values, count = [], ["%arg0", "%arg1"], 0
    for number in range(DIFF_LINES):
        op = rng.choice(["addf", "mulf", "subf", "divf"])
        a, b = rng.sample(values[-40:], 2)
        if edit_every and number % edit_every == 0:
            kind = edits.randrange(3)
            if kind == 0:
                lines.append(f"    %{count} = math.exp {a} : tensor<64x128xf32>")
                a, count = f"%{count}", count + 1
            op, a, b = ("maximumf", a, b) if kind == 1 else (op, b, a)
        lines.append(f"    %{count} = arith.{op} {a}, {b} : tensor<64x128xf32>")
        values.append(f"%{count}")
        count += 1
    head = "module {\n  func.func @f(%arg0: f32, %arg1: f32) {\n"
    return head + "\n".join(lines) + "\n    return\n  }\n}\n"


class Watch:
    """Runs the event loop, noting its longest pause and the peak of resident memory."""

    def __init__(self) -> None:
        self.longest_pause = 0.0
        self.peak_bytes = 0

    def until(self, done: Callable[[], object]) -> float:
        loop, timer = (
            QEventLoop(),
            QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer),
        )
        process = psutil.Process()
        started = last = time.perf_counter()

        def tick() -> None:
            nonlocal last
            now = time.perf_counter()
            self.longest_pause, last = max(self.longest_pause, now - last), now
            self.peak_bytes = max(self.peak_bytes, process.memory_info().rss)
            if done():
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        return time.perf_counter() - started


def figures(scratch: Path) -> Iterator[Figure]:
    log = scratch / "large.log"
    write_log(log)
    grep = best_time(
        lambda: subprocess.run(["grep", "-c", "IR Dump", log], capture_output=True)
    )
    listed = best_time(lambda: load_run(log, settings=Settings(), task=Task()))
    yield Figure(
        "List a 1 GB log",
        listed,
        "s",
        "grep -c",
        grep,
        "5 times grep",
        listed <= 5 * grep,
    )

    app = QApplication.instance() or QApplication([])
    window = make_workbench()
    window.resize(1366, 768)
    window.start()
    panel = pipeline_panel(window)
    idle, started = Watch(), time.perf_counter()
    idle.until(lambda: time.perf_counter() - started > 1)
    idle, started = Watch(), time.perf_counter()
    idle.until(lambda: time.perf_counter() - started > 1)

    watch, started = Watch(), time.perf_counter()
    window.open_path(log)
    watch.until(panel.stages.table.rows)
    first = time.perf_counter() - started
    watch.until(lambda: window.jobs.idle)
    whole = time.perf_counter() - started
    yield Figure(
        "First stages of it on screen", first, "s", "grep -c", grep, "1 s", first < 1
    )
    yield Figure(
        "All its stages on screen",
        whole,
        "s",
        "grep -c",
        grep,
        "5 times grep",
        whole <= 5 * grep,
    )
    grown = (watch.peak_bytes - idle.peak_bytes) / 1e6
    size = log.stat().st_size / 1e6
    yield Figure("Memory for it", grown, "MB", "the log", size, "300 MB", grown < 300)

    def select(index: int) -> float:
        started = time.perf_counter()
        panel.select_stage(index)
        watch.until(lambda: window.jobs.idle)
        panel.repaint()
        return time.perf_counter() - started

    changed = [stage.index for stage in panel.run.stages if stage.changed]
    chosen = random.Random(0).sample(changed, 30)
    slowest = max(map(select, chosen)) * 1000
    repaint = best_time(panel.repaint) * 1000
    yield Figure(
        "Select a stage and paint its diff, slowest of 30",
        slowest,
        "ms",
        "repainting the panel",
        repaint,
        "100 ms",
        slowest < 100,
    )

    before, after = large_stage(None), large_stage(100)
    plain = best_time(lambda: Indel.opcodes(before.split("\n"), after.split("\n")))
    diffed = best_time(lambda: compare_texts(before, after, task=Task()))
    baseline = "a plain line diff, which marks nearly every line"
    yield Figure(
        "Diff two 50,000-line stages", diffed, "s", baseline, plain, "1 s", diffed < 1
    )
    pair = scratch / "pair.log"
    header = "// -----// IR Dump {} P (p) //----- //\n"
    pair.write_text(
        f"{header.format('Before')}{before}\n{header.format('After')}{after}\n"
    )
    window.open_path(pair)
    watch.until(lambda: window.jobs.idle)
    shown = min([select(index) for index in (0, 1) * 3][1::2])
    yield Figure(
        "The same diff on screen", shown, "s", baseline, plain, "1 s", shown < 1
    )
    pause, calm = watch.longest_pause * 1000, idle.longest_pause * 1000
    yield Figure(
        "Longest pause of the event loop in all this",
        pause,
        "ms",
        "idle",
        calm,
        "100 ms",
        pause < 100,
    )
    window.close()
    app.processEvents()
