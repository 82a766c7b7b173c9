"""Opening a 1 GB dump log, stepping through stages, and diffing large ones."""

import contextlib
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
from opscope.base import Settings, Task, run_process
from opscope.pipeline import PipelineRun, compare_texts, load_run
from opscope.ui.shell import Workbench

LOG_BYTES = 1 << 30
DIFF_LINES = 50_000
SCOPES = {
    "of whole modules": ["--mlir-print-ir-module-scope"],
    "of single functions": [],
}
KERNEL = Path(__file__).parents[1] / "tests/cases/kernels/dynamic_axpy.mlir"


def write_log(path: Path, run: PipelineRun, *flags: str) -> None:
    """What the run's compiler prints after each of its passes, over and over."""
    last = run.commands[-1]
    argv = [last.tool, last.input, *last.arguments, "-o", "output"]
    argv += ["--mlir-print-ir-after-all", "--mlir-disable-threading", *flags]
    printed = run_process(argv, task=Task(), timeout=600).stderr.encode()
    # Without the complaints about hivmc, after which repeats would be folded away.
    once = printed[printed.index(b"// -----//") : printed.rindex(b"\n}\n") + 4]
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

    def until(
        self, done: Callable[[], object], first: Callable[[], object] = tuple
    ) -> None:
        loop, timer = (
            QEventLoop(),
            QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer),
        )
        process = psutil.Process()
        last, sampled = time.perf_counter(), 0.0
        first()

        def tick() -> None:
            nonlocal last, sampled
            now = time.perf_counter()
            self.longest_pause, last = max(self.longest_pause, now - last), now
            finished = done()
            if finished or now - sampled > 0.05:
                sampled = now
                self.peak_bytes = max(self.peak_bytes, process.memory_info().rss)
            if finished:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()

    def wait(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)


def child_bytes(log: Path) -> int:
    """Their peak, in a reading of its own: to look for them would stall the window."""
    sizes = [0]

    def note(*_: object) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            sizes.append(sum(c.memory_info().rss for c in psutil.Process().children()))

    load_run(log, settings=Settings(), task=Task(note))
    return max(sizes)


def log_figures(
    kind: str, log: Path, window: Workbench, watch: Watch
) -> Iterator[Figure]:
    grep = best_time(
        lambda: subprocess.run(["grep", "-c", "IR Dump", log], capture_output=True)
    )
    resident = watch.peak_bytes = psutil.Process().memory_info().rss
    started = time.perf_counter()
    watch.until(
        lambda: window.view.stages.table.rows(), lambda: window.nav.open_path(log)
    )
    panel = window.view
    first = time.perf_counter() - started
    watch.until(lambda: window.jobs.idle)
    whole = time.perf_counter() - started
    own_bytes = watch.peak_bytes - resident
    for _ in range(2):  # the best of three, as for grep; each reads the log anew
        started = time.perf_counter()
        watch.until(lambda: window.jobs.idle, lambda: window.nav.open_path(log))
        whole = min(whole, time.perf_counter() - started)
    assert panel.run
    name = f"List a 1 GB log {kind} ({len(panel.run.stages):,} stages)"
    yield Figure(name, whole, "s", "grep -c", grep, "5 times grep", whole <= 5 * grep)
    name = "Its first stages on screen"
    yield Figure(name, first, "s", "grep -c", grep, "1 s", first < 1)
    grown, size = (own_bytes + child_bytes(log)) / 1e6, log.stat().st_size / 1e6
    name = "Memory for it, with child processes"
    yield Figure(name, grown, "MB", "the log", size, "300 MB", grown < 300)

    changed = [stage.index for stage in panel.run.stages if stage.changed]
    chosen = random.Random(0).sample(changed, 30)
    slowest = max(select(window, watch, index) for index in chosen) * 1000
    repaint = best_time(panel.repaint) * 1000
    name = "Select a stage in it and paint the diff, slowest of 30"
    yield Figure(name, slowest, "ms", "a repaint", repaint, "100 ms", slowest < 100)
    browse(window, watch)


def browse(window: Workbench, watch: Watch) -> None:
    """What else goes over all stages, for its pauses."""
    panel = window.view
    stages, table = panel.stages, panel.stages.table
    for action in (
        lambda: stages.changed_only.setChecked(False),
        lambda: table.filter.setText("cse"),
        table.filter.clear,
        lambda: stages.changed_only.setChecked(True),
        lambda: panel.tabs.setCurrentWidget(panel.tabs.times),
        lambda: panel.show_overview(panel.op_counts),
        lambda: panel.selection.select_stage(len(panel.run.stages) - 1),
        lambda: panel.overviews.hide(),
    ):
        watch.until(lambda: window.jobs.idle, action)
        watch.wait(0.2)  # a filter waits for more keys
        watch.until(lambda: not table.busy)


def select(window: Workbench, watch: Watch, index: int) -> float:
    panel, started = window.view, time.perf_counter()
    watch.until(lambda: window.jobs.idle, lambda: panel.selection.select_stage(index))
    panel.repaint()
    return time.perf_counter() - started


def figures(scratch: Path) -> Iterator[Figure]:
    run = load_run(KERNEL, settings=Settings(), task=Task())
    app = QApplication.instance() or QApplication([])
    window = Workbench()
    window.start()
    window.resize(1366, 768)
    window.nav.open_example("planted_miscompile")  # which loads the views
    Watch().until(window.at_rest)
    for _ in range(2):  # the first second is start-up
        idle = Watch()
        idle.wait(1)

    watch, log = Watch(), scratch / "large.log"
    for kind, flags in SCOPES.items():
        write_log(log, run, *flags)
        yield from log_figures(kind, log, window, watch)
        window.tabs.close_tab(window.tabs.current())
    log.unlink()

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
    window.nav.open_path(pair)
    watch.until(lambda: window.jobs.idle)
    shown = min([select(window, watch, index) for index in (0, 1) * 3][1::2])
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
        "50 ms",
        pause < 50,
    )
    window.close()
    app.processEvents()
