import os
import shutil
import tempfile

import pytest

from opscope.base import MissingToolError, Settings, find_tool, save_settings


def test_a_missing_tool_says_how_to_get_it():
    with pytest.raises(MissingToolError, match=r"hivmc was not found.*CANN"):
        find_tool("hivmc", Settings())


def test_the_users_cann_wins_over_the_bundled_compiler(tmp_path):
    own = tmp_path / "compiler/bishengir/bin/bishengir-opt"
    own.parent.mkdir(parents=True)
    own.touch(0o755)
    assert find_tool("bishengir-opt", Settings(cann_home=str(tmp_path))) == own


def test_iree_links_when_its_folder_and_tmpdir_have_spaces(
    cli, cases, tmp_path, monkeypatch
):
    folder = tmp_path / "我的 tools"
    folder.mkdir()
    real = find_tool("iree-compile", Settings())
    for file in real.parent.iterdir():
        if file.name in ("iree-compile", "iree-lld"):
            shutil.copy(file, folder)
        else:
            (folder / file.name).symlink_to(file)
    save_settings(Settings(tools={"iree-compile": str(folder / "iree-compile")}))
    monkeypatch.setitem(os.environ, "TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    kernel = cases / "kernels" / "swiglu.mlir"
    assert cli("check", kernel, "--device", "iree", "--json").json["passed"]
    assert cli("stages", kernel, "--pipeline", "iree", "--json").json["status"] == "ok"
