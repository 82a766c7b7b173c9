import csv
import mmap
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import pytest

from opscope.base import (
    InputError,
    Task,
    _writing,
    call_in_child,
    open_output,
    protect_inputs,
    read_text,
    reserve_output,
    run_process,
    write_atomically,
    write_csv,
)

KILLED = """
import os, sys
from pathlib import Path
from opscope.base import _writing, open_output, scratch_folder
if sys.argv[2] == "named":
    _writing._open_unnamed = lambda folder: None
with scratch_folder(), open_output(Path(sys.argv[1])) as file:
    file.write(b"new")
    file.flush()
    if sys.argv[3] == "kill":
        os.kill(os.getpid(), 9)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "work").mkdir()
    (path := tmp_path / "work" / "a.bin").write_bytes(b"precious")
    return path


@pytest.fixture(params=["unnamed", "named"])
def temporary(request, monkeypatch):
    """As on a local disk, and as on NFS."""
    if request.param == "named":
        monkeypatch.setattr(_writing, "_open_unnamed", lambda folder: None)
    return request.param


def test_links_and_modes_are_kept(file, temporary):
    file.chmod(0o750)
    (soft := file.with_name("soft")).symlink_to(file)
    write_atomically(soft, b"a longer ", b"text")
    assert soft.is_symlink()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"a longer text", 0o750)
    (hard := file.with_name("hard")).hardlink_to(file)
    write_atomically(file, b"new")
    assert hard.read_bytes() == b"new"
    assert set(file.parent.iterdir()) == {file, soft, hard}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_is_kept(file):
    os.chown(file, 1234, 5678)
    write_atomically(file, b"new")
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


def test_a_new_file_has_the_usual_mode(file, temporary):
    write_atomically(new := file.parent / "sub" / "new", b"")
    assert new.stat().st_mode == file.stat().st_mode


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(InputError, match=r"a\.bin: is read-only"):
        write_atomically(file, b"new", editing=True)
    assert file.read_bytes() == b"precious"


def test_a_failure_leaves_the_old_file_alone(file, temporary):
    def parts():
        yield b"half"
        raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space"), open_output(file) as stream:
        stream.writelines(parts())
    assert [p.read_bytes() for p in file.parent.iterdir()] == [b"precious"]


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"report")
        assert reader.read() == b"report"


def test_large_content_is_not_copied(file):
    data = memoryview(bytes(16 << 20))
    tracemalloc.start()
    write_atomically(file, b"head", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(data) / 4
    assert file.stat().st_size == len(data) + 4


def test_what_a_kill_leaves_is_swept(file, tmp_path, temporary):
    def run(ending):
        argv = [sys.executable, "-c", KILLED, file, temporary, ending]
        return subprocess.run(argv, env={**os.environ, "TMPDIR": str(tmp)}).returncode

    (tmp := tmp_path / "tmp").mkdir()
    assert run("kill") == -signal.SIGKILL
    assert file.read_bytes() == b"precious"
    if temporary == "unnamed" and (probe := _writing._open_unnamed(file.parent)):
        probe.close()
        assert list(file.parent.iterdir()) == [file]
    assert run("finish") == 0
    assert [*file.parent.iterdir(), *tmp.iterdir()] == [file]


def test_a_sweep_spares_a_living_writer(file, temporary):
    with open_output(file) as stream:
        stream.write(b"mine")
        other = file.with_name("b.bin")
        subprocess.run([sys.executable, "-c", KILLED, other, "named", ""], check=True)
    assert file.read_bytes() == b"mine"


def test_a_name_that_is_not_utf8_is_exported(tmp_path):
    write_csv(table := tmp_path / "t.csv", [[os.fsdecode(b"\xff\xfe.npy"), "加"]])
    rows = csv.reader(table.read_text("utf-8-sig").splitlines())
    assert list(rows) == [[r"\xff\xfe.npy", "加"]]


def by_map(path):
    with path.open("rb") as stream:
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ).close()


def by_thread(path):
    (thread := threading.Thread(target=path.read_bytes)).start()
    thread.join()


def read(path, task):
    return read_text(path)


def write(path, task):
    write_atomically(path, b"output")


def by_child(path):
    call_in_child(read, path, task=Task())


def by_program(path):
    run_process(["cat", path], task=Task(), timeout=60)


class TestInputs:
    @pytest.fixture(autouse=True)
    def protected(self, monkeypatch, request):
        monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), os.pathsep)
        with protect_inputs():
            yield

    @pytest.mark.parametrize(
        "reader", [read_text, by_map, by_thread, by_child, by_program]
    )
    def test_no_name_of_an_input_is_replaced(self, file, reader, monkeypatch):
        (soft := file.with_name("soft")).symlink_to(file)
        (hard := file.with_name("hard")).hardlink_to(file)
        monkeypatch.chdir(file.parent)
        reader(file)
        for name in (file, soft, hard, Path("../work/a.bin"), Path("new/../a.bin")):
            with pytest.raises(InputError, match="is also an input"):
                write_atomically(name, b"output")
        assert file.read_bytes() == b"precious"

    def test_a_child_does_not_replace_its_parents_input(self, file):
        read_text(file)
        with pytest.raises(InputError, match="is also an input"):
            call_in_child(write, file, task=Task())

    def test_a_reserved_output_stops_the_work_when_it_is_read(self, file):
        reserve_output(file)
        with pytest.raises(InputError, match="is also an input"):
            read_text(file)

    def test_an_old_output_is_replaced_and_may_be_read_back(self, file):
        reserve_output(file)
        for text in ("first", "second"):
            write_atomically(file, text.encode())
            assert read_text(file) == text

    def test_a_saved_file_stays_an_input(self, file):
        write_atomically(file, read_text(file).upper().encode(), editing=True)
        with pytest.raises(InputError, match="is also an input"):
            write_atomically(file, b"output")
        assert file.read_bytes() == b"PRECIOUS"
