"""A log read on several cores must give exactly the run that one pass over it gives."""

import os
import threading

import psutil
import pytest

from opscope.base import Cancelled, Settings, Task, ToolError
from opscope.pipeline import load_run
from opscope.pipeline.logs import _scanner, _segments
from opscope.pipeline.logs._recorder import Recorder

BEFORE, AFTER = "--mlir-print-ir-before-all", "--mlir-print-ir-after-all"
SCOPE, CHANGE = "--mlir-print-ir-module-scope", "--mlir-print-ir-after-change"
ROUND = "cse,func.func(cse,canonicalize),symbol-dce,func.func(lower-affine)"


@pytest.fixture(scope="module")
def log_of(run_tool, cases):
    def make(*flags, nested=False):
        source, passes = (cases / "two_functions.mlir").read_text(), ROUND
        if nested:
            aliases, _, functions = source.partition("\n")
            source = aliases + f"\nmodule {{\n{functions}}}\n" * 2
            passes = f"cse,builtin.module({ROUND})"
        flags += (f"--pass-pipeline=builtin.module({passes},cse)",)
        flags += ("--mlir-disable-threading",)
        outcome = run_tool("iree-opt", *flags, stdin=source.encode())
        assert outcome.ok, outcome.stderr
        return outcome.stderr

    return make


@pytest.fixture
def small_segments(monkeypatch):
    def use(cores):
        monkeypatch.setattr(_segments, "SEGMENT_BYTES", 3000)
        monkeypatch.setattr(_scanner, "BLOCK_BYTES", 2000)
        monkeypatch.setattr(os, "cpu_count", lambda: cores)

    return use


@pytest.fixture
def read_both_ways(open_log, small_segments, monkeypatch):
    """Returns the run, and for each offer that was looked at whether it was taken."""

    def read(log, cores=2):
        plain = open_log(log)
        small_segments(cores)
        taken, adopt, others = [], Recorder.adopt, set(threading.enumerate())

        def note(*arguments):
            taken.append(adopt(*arguments))
            return taken[-1]

        def let_children_finish(*_):
            for thread in set(threading.enumerate()) - others:
                if thread.is_alive():
                    thread.join()

        monkeypatch.setattr(Recorder, "adopt", note)
        run = load_run(
            plain.source, settings=Settings(), task=Task(let_children_finish)
        )
        for name in ("stages", "snapshots", "status", "message", "notes", "problems"):
            assert getattr(run, name) == getattr(plain, name)
        return run, taken

    return read


@pytest.mark.parametrize(
    "flags",
    [
        (AFTER,),
        (BEFORE,),
        (BEFORE, AFTER),
        (BEFORE, AFTER, CHANGE),
        (AFTER, SCOPE),
        (BEFORE, AFTER, CHANGE, SCOPE, "--mlir-print-debuginfo"),
    ],
    ids=" ".join,
)
def test_every_style_of_log(flags, log_of, read_both_ways):
    _, taken = read_both_ways(log_of(*flags) * 20)
    assert len(taken) > 5
    assert all(taken)


def test_three_children(log_of, read_both_ways):
    _, taken = read_both_ways(log_of(AFTER).replace("\n", "\r\n") * 20, cores=16)
    assert sum(taken) > 5


@pytest.mark.parametrize("flags", [(AFTER,), (BEFORE, AFTER)], ids=" ".join)
def test_a_nested_module_is_not_taken_for_the_whole(flags, log_of, read_both_ways):
    _, taken = read_both_ways(log_of(*flags, nested=True) * 20)
    assert any(taken)


def test_other_output_is_kept(log_of, read_both_ways):
    once = log_of(AFTER)
    log = "".join(f"{once}k.mlir:{n}:1: warning: odd\n" for n in range(1, 21))
    run, taken = read_both_ways(log)
    assert [problem.line for problem in run.problems] == list(range(1, 21))
    assert any(taken)


@pytest.mark.parametrize(
    "trouble",
    [
        "k.mlir:1:1: error: ub overflow\n",
        "// -----// IR Dump After P Failed (p) //----- //\nmodule {\n}\n",
        "// -----// IR Dump After P (p) //----- //\nmodule {\n",
    ],
    ids=["retry", "failed", "cut"],
)
def test_trouble_is_left_to_the_forward_reader(trouble, log_of, read_both_ways):
    half = log_of(AFTER) * 10
    _, taken = read_both_ways(half + trouble + half)
    assert set(taken) == {True, False}


def test_segments_with_no_dump_at_all(log_of, read_both_ways):
    half = log_of(AFTER) * 10
    chatter = "progress\n" * 40_000 + "k.mlir:7:1: warning: odd\n"
    run, taken = read_both_ways(half + chatter + half)
    assert [problem.line for problem in run.problems] == [7]
    assert len(taken) > 5


def test_a_pass_that_started_segments_ago_is_listed_once(log_of, read_both_ways):
    once = log_of(BEFORE, AFTER)
    modules = [part for part in once.split("// -----//") if "\nmodule {" in part]
    first, last = (part.partition("\n")[2] for part in (modules[0], modules[-1]))
    header = "// -----// IR Dump {} Outer (outer) //----- //\n"
    inside = header.format("Before") + first + once * 10 + header.format("After") + last
    run, taken = read_both_ways(inside + once * 10)
    assert [stage.pass_name for stage in run.stages].count("outer") == 1
    assert taken.count(False) == 1


def test_a_log_that_has_dumps_after_passes_only_later(log_of, read_both_ways):
    before = log_of(BEFORE) * 8
    _, taken = read_both_ways(before + log_of(AFTER) + before)
    assert set(taken) == {True, False}


def test_cancelling_leaves_no_process(log_of, small_segments, tmp_path):
    log = tmp_path / "dumps.log"
    log.write_text(log_of(AFTER) * 20)
    small_segments(cores=3)
    before, task = psutil.Process().children(), Task(lambda *_: task.cancel())
    with pytest.raises(Cancelled):
        load_run(log, settings=Settings(), task=task)
    assert set(psutil.Process().children()) <= set(before)


def test_the_log_is_read_if_a_child_dies(log_of, read_both_ways, monkeypatch):
    def die(*_, **__):
        raise ToolError("the worker process was killed")

    monkeypatch.setattr(_segments, "call_in_child", die)
    run, taken = read_both_ways(log_of(AFTER) * 20)
    assert len(run.stages) == 20 * log_of(AFTER).count("IR Dump")
    assert not taken
