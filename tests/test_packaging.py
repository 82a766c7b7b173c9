import os
import subprocess
from pathlib import Path

from PySide6.QtCore import QProcess

INSTALL = Path(__file__).parents[1] / "packaging" / "desktop" / "install"


def test_the_desktop_entry_is_valid_and_mlir_files_are_associated(tmp_path):
    program = tmp_path / "我的 tools" / "opscope"
    program.parent.mkdir()
    program.touch(0o755)
    env = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    subprocess.run([INSTALL, program], env=env, check=True)
    entry = tmp_path / "applications" / "opscope.desktop"
    subprocess.run(["desktop-file-validate", entry], check=True)
    command = entry.read_text().partition("Exec=")[2].strip()
    assert QProcess.splitCommand(command) == [str(program), "open", "%F"]
    assert "text/x-mlir:*.mlir" in (tmp_path / "mime" / "globs2").read_text()
    offers = (tmp_path / "applications" / "mimeinfo.cache").read_text()
    assert "text/x-mlir=opscope.desktop" in offers
    assert (tmp_path / "icons/hicolor/scalable/apps/opscope.svg").stat().st_size
