import dataclasses
import json
import os
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

import ml_dtypes
import numpy as np
import psutil
import pytest

from opscope.base import (
    Cancelled,
    CustomDevice,
    InputError,
    Settings,
    Task,
    ToolError,
)
from opscope.devices import Call, TensorSpec, check_connection, open_device
from opscope.sources import Kernel

X = np.arange(6, dtype=np.float32).reshape(2, 3).astype(ml_dtypes.bfloat16)
Y = -X
CALL = Call((X, Y), "add", (TensorSpec.of(X),), ("x", "y"))
COPY = "cp input/input_1.bin output/output_0.bin"
# Leaves its process group, ignores SIGTERM and never ends; says where it is.
STUBBORN = """timeout 300 sh -c 'trap "" TERM; echo "$$ $PWD"; sleep 300'; true"""


@pytest.fixture(params=["local", "ssh"])
def device(request):
    if request.param == "local":
        return CustomDevice
    return request.getfixturevalue("sshd").device


def run(custom, call=CALL, task=None, time_limit=120):
    settings = Settings(devices={"npu": custom}, time_limit=time_limit)
    device = open_device("npu", settings)
    return device.run(Kernel("// 核"), [call], task=task or Task()).results[0]


def wait_until_gone(log_line):
    pid, folder = log_line.split(" ", 1)

    def running():
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 60
    while running() or Path(folder).exists():
        assert time.monotonic() < deadline, "the command or its folder was left behind"
        time.sleep(0.05)


def on_start(action):
    """A task that does `action` when STUBBORN has reported, and the report."""
    reports = []

    def log(line):
        if line[:1].isdigit():
            reports.append(line)
            action(task)

    task = Task(on_log=log)
    return task, reports


def test_the_folder_follows_the_convention(device):
    log = []
    command = f"tr -d ' \\n' < run.json; echo; cat kernel.mlir; echo; ls input; {COPY}"
    result = run(device(command), task=Task(on_log=log.append))
    assert result.outputs[0].dtype == Y.dtype
    assert result.outputs[0].tolist() == Y.tolist()
    assert log[-3:] == ["// 核", "input_0.bin", "input_1.bin"]
    manifest = json.loads(log[-4])
    assert manifest["function"] == "add"
    described = {"shape": [2, 3], "dtype": "bfloat16", "mlir": "bf16"}
    assert manifest["inputs"][1] == {"file": "input/input_1.bin", **described}
    assert manifest["outputs"] == [{"file": "output/output_0.bin", **described}]


def test_tensors_larger_than_any_pipe_go_both_ways(device):
    big = np.random.default_rng(0).integers(0, 255, 3 << 20, dtype=np.uint8)
    result = run(device(COPY), Call((X, big), outputs=(TensorSpec.of(big),)))
    assert np.array_equal(result.outputs[0], big)


@pytest.fixture
def sample(tmp_path):
    """An Ascend C sample as an earlier run has left it."""
    project = tmp_path / "样例 it's $HOME"
    (project / "output").mkdir(parents=True)
    X.tofile(project / "output" / "output_z.bin")
    (project / "add_npu").write_text(
        "#!/bin/sh\ncp ./input/input_y.bin ./output/output_z.bin\n"
        "cp ./input/input_x.bin ./output/golden.bin\n"
    )
    (project / "add_npu").chmod(0o755)
    return project


def test_an_ascend_c_sample_runs_unchanged(device, sample):
    before = sorted(sample.rglob("*"))
    custom = device("./add_npu", directory=str(sample), input_files="input_{name}.bin")
    assert run(custom).outputs[0].tolist() == Y.tolist()
    assert sorted(sample.rglob("*")) == before
    assert (sample / "output" / "output_z.bin").read_bytes() == X.tobytes()


def test_an_earlier_runs_output_is_never_taken(sample):
    result = run(CustomDevice("true", directory=str(sample)))
    assert "left no .bin or .npy file in output/" in str(result.error)
    old = sample / "output" / "output_z.bin"
    os.utime(old, (1e9, 1e9))
    result = run(CustomDevice(f"ln -s {shlex.quote(str(old))} output/"))
    assert "output/output_z.bin is older than this run" in str(result.error)


def test_outputs_are_taken_by_number_and_npy_keeps_its_own_shape():
    command = "cp input/a.npy output/output_1.npy; cp input/b.bin output/output_0.bin"
    call = Call((X.T, Y), outputs=(TensorSpec.of(X),) * 2)
    first, second = run(CustomDevice(command, input_files="a.npy b.bin"), call).outputs
    assert (first.tolist(), second.tolist()) == (Y.tolist(), X.T.tolist())


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("echo aclrtMalloc failed >&2; exit 3", "status 3 .*\n  aclrtMalloc failed"),
        (f"{COPY}; kill -SEGV $$", "status 139"),
        ("head -c 10 input/input_0.bin > output/z.bin", r"z\.bin: .*12 bytes.* 10"),
        ("touch output/a.bin output/b.bin", r"1 output.*a\.bin, b\.bin"),
        (f"echo new > input/input_0.bin; {COPY}", r"rewrote input/input_0\.bin"),
    ],
)
def test_a_bad_run_says_what_went_wrong(command, words):
    with pytest.raises(ToolError, match=f"device npu: .*{words}"):
        raise run(CustomDevice(command)).error


@pytest.mark.parametrize("files", ["x.bin", "a.bin b.bin c.bin", "../{index}.bin", "'"])
def test_unusable_input_file_names_are_refused(files):
    with pytest.raises(InputError, match="input file"):
        run(CustomDevice(COPY, input_files=files))


def test_cancel_ends_the_process_and_removes_its_folder(device):
    task, reports = on_start(Task.cancel)
    with pytest.raises(Cancelled):
        run(device(STUBBORN), task=task)
    wait_until_gone(reports[0])


def test_the_time_limit_stops_a_command():
    result = run(CustomDevice("sleep 300"), time_limit=3)
    assert "stopped at the time limit of 3 s" in str(result.error)


def test_something_left_running_does_not_hold_up_the_result(device):
    task, reports = on_start(lambda _: None)
    result = run(device(f'sleep 300 & echo "$! $PWD"; {COPY}'), task=task)
    assert result.outputs[0].tolist() == Y.tolist()
    wait_until_gone(reports[0])


def test_a_dropped_connection_is_named_and_ends_the_process(sshd):
    task, reports = on_start(lambda _: sshd.drop_connections())
    result = run(sshd.device(STUBBORN), task=task)
    assert "the connection to npu-box was lost" in str(result.error)
    wait_until_gone(reports[0])


def test_killing_opscope_ends_the_remote_process(sshd, tmp_path):
    program = (
        "from opscope.base import CustomDevice, Settings, Task\n"
        "from opscope.devices import Call, open_device\n"
        "from opscope.sources import Kernel\n"
        f"settings = Settings(devices=dict(npu={sshd.device(STUBBORN)!r}))\n"
        "task = Task(on_log=lambda line: print(line, flush=True))\n"
        "open_device('npu', settings).run(Kernel(''), [Call(())], task=task)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as opscope:
        report = next(line for line in opscope.stdout if line[0].isdigit())
        opscope.kill()
    wait_until_gone(report.strip())


def connect(custom):
    return check_connection(custom, settings=Settings(), task=Task())


def test_a_connection_test_does_not_run_the_command(device, tmp_path):
    sentence = connect(device(f"A=1 touch {tmp_path}/ran"))
    assert os.uname().sysname in sentence
    assert "touch is there" in sentence
    assert not (tmp_path / "ran").exists()


def test_a_connection_test_names_what_is_missing(sshd, tmp_path):
    with pytest.raises(ToolError, match=r"reached npu-box, but \./absent is not found"):
        connect(sshd.device("./absent --fast"))
    with pytest.raises(ToolError, match="folder ~/absent does not exist on npu-box"):
        connect(sshd.device("true", directory="~/absent"))
    with pytest.raises(ToolError, match=r"Host key verification failed.*terminal"):
        connect(sshd.device("true", f"-o UserKnownHostsFile={tmp_path}/none"))
    with pytest.raises(ToolError, match="never asks for a password"):
        connect(sshd.device("true", "-o PubkeyAuthentication=no"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ToolError, match=r"cannot connect to npu-box.*refused"):
            connect(sshd.device("true", f"-p {deaf.getsockname()[1]}"))


def test_a_host_is_never_read_as_an_ssh_option(sshd, tmp_path):
    host = f"-oProxyCommand=touch {tmp_path}/ran"
    with pytest.raises(ToolError, match="cannot connect"):
        connect(dataclasses.replace(sshd.device("true"), host=host))
    assert not (tmp_path / "ran").exists()
