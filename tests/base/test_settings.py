import dataclasses
import pickle
import sys
import tomllib
from pathlib import Path

import pytest

from opscope.base import (
    CustomDevice,
    CustomPipeline,
    InputError,
    MissingToolError,
    Settings,
    find_tool,
    is_trusted,
    load_settings,
    read_text,
    save_settings,
    settings_path,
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
AS_FIRST_RELEASED = """\
version = 1
theme = "light"
font_size = 10
time_limit = 120.0
cann_home = "~/cann"
build_command = ""

[tools]

[pipelines.p]
tool = "mlir-opt"
passes = "--cse"

[devices."机房 A"]
command = "./run.sh"
host = "npu1"
ssh_options = ""
directory = ""
input_files = ""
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
        ("[devices.a]\nhots = ''", "unknown key devices.a.hots"),
        ("version = '1'", "version must be a whole number"),
        ("devices = 3", "devices must be a table, not 3"),
        ("theme = 'blue'", "theme must be one of .*dark"),
        ("font_size = true", "font_size must be a whole number above 0"),
        ("time_limit = nan", "time_limit must be a number above 0"),
        ("trusted_folders = '/a'", "trusted_folders must be a list"),
        ("trusted_folders = ['/a', 1]", "item 2 of trusted_folders must be text"),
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


def test_a_file_of_the_first_release_opens_whole():
    store(AS_FIRST_RELEASED)
    assert load_settings() == Settings(
        theme="light",
        cann_home="~/cann",
        pipelines={"p": CustomPipeline("mlir-opt", "--cse")},
        devices={"机房 A": CustomDevice("./run.sh", "npu1")},
    )


def test_only_what_the_user_set_is_written():
    chosen = Settings(devices={"a": CustomDevice("run"), "b": CustomDevice()})
    assert save_settings(chosen) == load_settings() == chosen
    assert tomllib.loads(settings_path().read_text()) == {
        "version": 1,
        "devices": {"a": {"command": "run"}, "b": {}},
    }


def test_saving_keeps_bom_and_line_ends():
    path = store(text := "\ufeff" + VERSION_1.replace("\n", "\r\n"))
    save_settings(dataclasses.replace(load_settings(), theme="light"))
    assert path.read_bytes().decode() == text.replace("dark", "light")


@pytest.mark.parametrize(
    "text",
    [
        '[devices.a]\ncommand = "x"\n[tools]\n[devices.b]\nhost = "h"',
        'devices = { a = { command = "x" }, b = { host = "h" } }',
        'devices.a.command = "x"',
        'devices.a.command = "x"\ndevices.b.host = "h"',
        '[devices]\na.command = "x"\nb = { host = "h" }',
        '[devices]\na.command = "x"\nb.host = "h"',
    ],
)
@pytest.mark.parametrize("names", ["a", "abc", "c", ""])
def test_every_spelling_of_a_table_can_be_edited(text, names):
    store(text)
    chosen = Settings(
        theme="dark",
        tools={"ssh": "/bin/ssh"},
        devices={name: CustomDevice("y", directory="d") for name in names},
        trusted_folders=("/src",),
    )
    save_settings(chosen)
    assert load_settings() == chosen


def test_trust_goes_by_the_real_path(tmp_path, monkeypatch):
    (mine := tmp_path / "mine").mkdir()
    (mine / "out").symlink_to(tmp_path)
    (tmp_path / "in").symlink_to(mine)
    settings = Settings(trusted_folders=(str(tmp_path / "in"), "", "."))
    monkeypatch.chdir(tmp_path)
    inside = ["mine", "mine/a/b.py", "in/b.py"]
    outside = ["mine2/b.py", "mine/../b.py", "mine/out/b.py", "."]
    assert [n for n in inside + outside if is_trusted(Path(n), settings)] == inside


def test_a_missing_tool_carries_its_advice():
    with pytest.raises(MissingToolError) as caught:
        find_tool("no-such-opt", Settings())
    assert pickle.loads(pickle.dumps(caught.value)).advice.startswith("give its full")
