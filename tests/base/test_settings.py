import dataclasses
import sys
from pathlib import Path

import pytest

from opscope.base import (
    CustomDevice,
    CustomPipeline,
    InputError,
    MissingToolError,
    Settings,
    find_tool,
    load_settings,
    read_text,
    save_settings,
    user_dir,
    write_atomically,
)

VERSION_1 = """\
version = 1
theme = "dark"  # easier at night
time_limit = 30

[tools]
iree-opt = "/opt/iree-opt"

[pipelines.cleanup]
tool = "mlir-opt"
passes = "--cse"

[devices."机房 A"]
command = "./run.sh"
host = "npu1"
"""


def store(text):
    path = user_dir("config") / "settings.toml"
    write_atomically(path, text.encode())
    return path


@pytest.mark.parametrize(
    "text", [VERSION_1, "\ufeff" + VERSION_1.replace("\n", "\r\n")]
)
def test_format_version_1_opens_whole(text):
    store(text)
    assert load_settings() == Settings(
        theme="dark",
        time_limit=30.0,
        tools={"iree-opt": "/opt/iree-opt"},
        pipelines={"cleanup": CustomPipeline("mlir-opt", "--cse")},
        devices={"机房 A": CustomDevice("./run.sh", "npu1")},
    )


def test_saving_keeps_comments():
    path = store(VERSION_1)
    changed = dataclasses.replace(load_settings(), font_size=14, pipelines={})
    save_settings(changed)
    assert load_settings() == changed
    assert "# easier at night" in path.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "format version 2"),
        ("theme = ", "line 1|end of document"),
        ("them = 'dark'", "unknown key them"),
        ("time_limit = '5'", "time_limit must be a number"),
        ("[devices.a]\ncommand = 1", "devices.a.command must be text"),
    ],
)
def test_unreadable_settings_are_named_and_never_replaced(text, cause):
    path = store(text)
    with pytest.raises(InputError, match=f"settings.toml: .*({cause})"):
        save_settings(Settings())
    assert path.read_text() == text


def test_a_tool_from_settings_wins_over_the_bundled_one():
    chosen = Settings(tools={"iree-opt": sys.executable})
    assert find_tool("iree-opt", chosen) == Path(sys.executable)
    assert "iree" in find_tool("iree-opt", Settings()).parts
    with pytest.raises(MissingToolError, match="/nowhere"):
        find_tool("iree-opt", Settings(tools={"iree-opt": "/nowhere"}))


def test_other_encodings_are_refused_with_their_line(tmp_path):
    path = tmp_path / "a.ini"
    path.write_bytes("[Add]\n# 加法\n".encode("gbk"))
    with pytest.raises(InputError, match=r"a\.ini:2: not UTF-8"):
        read_text(path)


def test_writing_keeps_links_and_modes(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o750)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o750)
