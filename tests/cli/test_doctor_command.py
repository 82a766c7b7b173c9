import importlib.metadata
import os
import subprocess
import sys

from opscope.base import Settings, save_settings


def by_name(result):
    return {item["name"]: item for item in result.json["items"]}


def test_versions_are_those_of_the_real_tools_and_libraries(cli):
    result = cli("doctor", "--json")
    items = by_name(result)
    assert result.exit_code == 0
    iree = importlib.metadata.version("iree-base-compiler")
    assert iree in items["iree-compile"]["version"]
    assert items["numpy"]["version"] == importlib.metadata.version("numpy")
    assert "pytest" not in items


def test_a_tool_that_cannot_start_is_a_finding(cli, tmp_path):
    broken = tmp_path / "iree-compile"
    broken.write_text("#!/bin/sh\necho 'libfoo.so: not found' >&2\nexit 127\n")
    broken.chmod(0o755)
    save_settings(Settings(tools={"iree-compile": str(broken), "hivmc": "/no/such"}))
    result = cli("doctor")
    assert result.exit_code == 1
    assert "libfoo.so: not found" in result.stdout
    assert "Settings give /no/such for hivmc" in result.stdout
    assert result.stdout.endswith("missing or broken: iree-compile\n")


def test_unreadable_settings_are_named_and_the_rest_is_still_listed(cli, opscope_home):
    (opscope_home / "config").mkdir()
    (opscope_home / "config" / "settings.toml").write_text("theme = \n")
    result = cli("doctor", "--json")
    items = by_name(result)
    assert result.exit_code == 1
    assert "line 1" in items["settings"]["detail"]
    assert items["iree-opt"]["found"]


def test_without_a_display_the_window_says_so():
    names = {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}
    env = {name: value for name, value in os.environ.items() if name not in names}
    run = subprocess.run(
        [sys.executable, "-m", "opscope"], env=env, capture_output=True, text=True
    )
    assert run.returncode == 2
    assert "no display" in run.stderr


def test_no_command_imports_qt():
    script = (
        "import sys; from opscope.cli._main import opscope as group\n"
        "for name in group.list_commands(None): group.get_command(None, name)\n"
        "sys.exit('PySide6' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
