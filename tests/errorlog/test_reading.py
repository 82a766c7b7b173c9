import gzip
import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.base import InputError, Task
from opscope.errorlog import is_error_log, read_logs
from opscope.errorlog._lines import clues_in
from opscope.errorlog._needles import LONG, Sieve
from opscope.errorlog._table import table

LOGS = tomllib.loads(Path(__file__).with_name("logs.toml").read_text())
NOISE = "INFO 01-02 03:04:05 [loggers.py:1] Running: 3 reqs, Waiting: 0 reqs\n"
WRAPPERS = {
    "bare": "{}".format,
    "vllm": "(Worker_TP1 pid=9) ERROR 01-02 03:04:05 [executor.py:6] {}".format,
    "ray": "\x1b[36m(A pid=9, ip=h)\x1b[0m {} [repeated 3x across cluster]".format,
    "torchrun": "[rank3]: {}".format,
    "compose": "web-1  | {}".format,
    "k8s": "[pod/a/b] 2026-01-02T03:04:05.123456789Z stderr F {}".format,
    "journald": "Jan  2 03:04:05 host python3[9]: {}".format,
    "ci": "2026-01-02T03:04:05.1234567Z \x1b[1;31m{}\x1b[0m\r".format,
    "docker": lambda line: json.dumps({"log": line + "\n", "stream": "stderr"}),
}


@pytest.fixture
def read(tmp_path):
    def read_(*contents):
        paths = [tmp_path / f"{n}.log" for n in range(len(contents))]
        for path, data in zip(paths, contents, strict=True):
            path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_logs(paths, task=Task())

    return read_


def assert_gives(reading, name, lines_before=0):
    wanted = LOGS[name]["events"]
    places = [(e.kind, e.at.number - lines_before) for e in reading.events]
    assert places == [(e["kind"], e["line"]) for e in wanted], name
    for event, facts in zip(reading.events, wanted, strict=True):
        assert facts.get("says", "") in event.summary
        stated = event.facts._asdict()
        stated["tensors"] = ", ".join(map(str, event.facts.tensors or ()))
        for fact in facts.keys() - {"kind", "line", "says"}:
            assert str(stated[fact]) == str(facts[fact]), (name, fact)
        assert event.next


@pytest.mark.parametrize("name", LOGS)
def test_a_log_gives_its_failures_behind_any_prefix(read, name):
    for wrap in WRAPPERS.values():
        text = "".join(wrap(line) + "\n" for line in LOGS[name]["text"].splitlines())
        assert_gives(read(text), name)


@pytest.mark.parametrize("name", LOGS)
def test_a_failure_is_found_far_into_a_log(read, name):
    log = NOISE * 33_000 + LOGS[name]["text"] + NOISE * 5_000
    reading = read(log)
    assert_gives(reading, name, 33_000)
    lines = log.split("\n")
    assert len(around := reading.events[0].around) > 60
    assert [line.text for line in around] == [lines[ln.number - 1] for ln in around]


def test_every_pattern_is_met_by_a_log():
    lines = [line for log in LOGS.values() for line in log["text"].splitlines()]
    met = {
        clue.pattern for line in [*lines, "3 passed in 0.1s"] for clue in clues_in(line)
    }
    assert [p.regex for p in table().pattern if p not in met] == []
    kinds = {entry.kind for entry in (*table().pattern, *table().codes.values())}
    assert kinds - {""} <= table().kinds.keys()


@given(st.binary(min_size=LONG, max_size=40), st.binary(max_size=30))
@settings(max_examples=50)
def test_the_sieve_misses_no_needle(needle, before):
    assert needle in Sieve([needle]).candidates(before + needle)


def test_interleaved_ranks_are_told_apart(read):
    ranks = [
        [f"[rank{rank}]: {line}\n" for line in LOGS[name]["text"].splitlines()]
        for rank, name in enumerate(["fault", "tiling", "fault"])
    ]
    rows = [lines[at : at + 1] for at in range(20) for lines in ranks]
    tiling, fault = read("".join(line for row in rows for line in row)).events
    assert (tiling.facts.op, tiling.facts.line, tiling.reports) == ("Blend", 88, 1)
    assert (fault.facts.core, fault.facts.block, fault.reports) == (12, 4, 2)


def test_the_earliest_failure_of_several_logs_comes_first(read):
    line = "[ERROR] OP(1,a):2026-01-02-03:04:0{}.000.000 Cannot find binary for op {}."
    events = read(
        LOGS["socket"]["text"], line.format(9, "Late"), line.format(1, "Early")
    ).events
    assert [(e.facts.op, e.at.path.stem) for e in events] == [
        ("Early", "2"),
        ("Late", "1"),
        (None, "0"),
    ]


def test_operands_dumped_to_another_file_join_their_fault(read):
    lines = LOGS["newer-fault"]["text"].splitlines(keepends=True)
    (event,) = read("".join(lines[4:]), "".join(lines[:4])).events
    assert (event.facts.core, event.facts.tensors[0].shape) == (3, (3, 40))


def test_a_storm_hides_no_other_failure(read):
    storm = (LOGS["hang"]["text"] + NOISE * 70) * 700
    reading = read(storm + LOGS["tiling"]["text"] + NOISE * 5000)
    assert [event.kind for event in reading.events] == ["timeout", "tiling-failed"]
    assert reading.events[0].reports >= 200
    assert "were not read" in reading.notes[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("Check failed", "失败").encode("gbk"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_log_may_be_saved_in_any_way(read, save):
    assert_gives(read(save(LOGS["tiling"]["text"])), "tiling")


def test_a_whole_error_inside_one_string(read):
    text = LOGS["fault"]["text"]
    for line in (json.dumps({"error": {"message": text}}), repr(RuntimeError(text))):
        (event,) = read(line).events
        assert (event.facts.op, event.facts.core, event.at.number) == ("Blend", 12, 1)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("", "empty"),
        (NOISE, "no line of CANN"),
        ("Traceback (most recent call last):\nKeyError: 'x'\n", "KeyError: 'x'"),
        ("3 passed in 0.1s\nSegmentation fault\n", "Segmentation fault"),
        (bytes(range(256)) * 9, "NUL bytes"),
        (gzip.compress(NOISE.encode() * 99)[:-20], "damaged"),
    ],
)
def test_an_unknown_or_damaged_log_says_so(read, content, why):
    reading = read(content)
    assert reading.events == ()
    assert why in reading.why_unknown


@pytest.mark.parametrize(
    "end",
    [
        "go.sh: line 3:  812 Killed                  python serve.py",
        "go.sh: line 3:  812 Bus error               python serve.py",
        "[1]+  Terminated              python serve.py",
        "Aborted",
        "traceback : Signal 9 (SIGKILL) received by PID 812",
        "worker-1 exited with code 137",
    ],
)
def test_a_process_that_was_ended_is_no_success(read, end):
    start = "[INFO] OP(1,a):2026-01-02-03:04:05.000.000 Aborted requests: 0\n"
    assert not read(start + "exit code 0\n").why_unknown
    assert read(f"{start}{end}\n").suspect.number == 2
    warned = read(f"UserWarning: aclnnQuick not in libopapi.so\n{end}\n")
    assert "0.log:2 looks like a failure" in warned.notes[0]


def test_what_precedes_the_damage_is_read(read):
    reading = read(gzip.compress((LOGS["tiling"]["text"] + NOISE * 9).encode())[:-12])
    assert_gives(reading, "tiling")
    assert "damaged" in reading.notes[0]


def test_lines_that_only_inform_are_no_failure(read):
    line = "[INFO] OP(1,a):2026-01-02-03:04:05.000.000 Cannot find binary for op A."
    for text in (line, "=== 3 passed, 1 skipped in 0.12s ==="):
        assert (read(text).events, read(text).why_unknown) == ((), "")


@given(st.data())
@settings(max_examples=60)
def test_no_cut_or_shuffled_log_raises(read, data):
    lines = [line for log in LOGS.values() for line in log["text"].splitlines()]
    cuts = st.tuples(st.sampled_from(lines), st.integers(0, 60), st.integers(20, 300))
    pieces = data.draw(st.lists(cuts, max_size=15))
    text = "\n".join(line[start % 2 * start : end] for line, start, end in pieces)
    assert all(event.summary and event.next for event in read(text).events)


def test_folders_and_files_that_are_logs(tmp_path):
    with pytest.raises(InputError, match=r"no \.log file"):
        read_logs([tmp_path], task=Task())
    (tmp_path / "plog").mkdir()
    for name, text in (("plog/plog-1_2.log", "build"), ("nohup.out", "tiling")):
        (tmp_path / name).write_text(LOGS[text]["text"])
    (tmp_path / "notes.txt").write_text("an error is human")
    assert_gives(read_logs([tmp_path], task=Task()), "build")
    names = ("", "nohup.out", "notes.txt")
    assert [is_error_log(tmp_path / name) for name in names] == [True, True, False]
