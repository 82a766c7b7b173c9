import csv
import html.parser
import os
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from tests.check.samples import RIGHT, SWAP, settings_with

from opscope.base import save_settings
from opscope.case import Case
from opscope.cli import _run_command
from opscope.project import SavedCase, Watcher, fingerprint

X = np.linspace(1, 2, 1000, dtype=np.float32)
NAME = "=<script>alert(1)</script>"
TEXT = f"""\
version = 1
[[case]]
name = "swap"
kernel = "swap.mlir"
device = "npu"
[[case]]
name = "{NAME}"
golden = "golden/x.npy"
actual = "tail.bin"
status = "reported"
notes = "<img src=x>"
[[case]]
name = "model"
golden = "golden"
actual = "golden"
[[case]]
name = "elsewhere"
kernel = "swap.mlir"
device = "their-npu"
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "golden").mkdir()
    np.save(tmp_path / "golden/x.npy", X)
    np.where(np.arange(1000) < 992, X, 0).tofile(tmp_path / "tail.bin")
    (tmp_path / "swap.mlir").write_text(SWAP)
    (tmp_path / "opscope.toml").write_text(TEXT)
    save_settings(settings_with(npu=RIGHT))
    return tmp_path


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_every_case_runs_whatever_becomes_of_the_others(cli, folder):
    files = ("--junit", folder / "j.xml", "--report", folder / "r.html")
    result = cli("run", folder / "opscope.toml", "--json", *files)
    assert (result.exit_code, result.json["passed"]) == (1, False)
    cases = result.json["cases"]
    assert [c["verdict"] for c in cases] == ["passed", "failed", "passed", "error"]
    assert cases[1]["result"]["mismatches"] == 8
    assert "no device is named 'their-npu'" in cases[3]["message"]
    assert (folder / "opscope.toml").read_text() == TEXT

    suite = ElementTree.parse(folder / "j.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == list("411")
    assert suite.find("testcase[failure]").get("name") == NAME

    page = Page(folder / "r.html")
    assert "script" not in page.tags
    assert len(page.links) == 9
    assert all(link.startswith("data:image/png") for link in page.links)
    for words in (NAME, "<img src=x>", "2 of 4 cases passed", np.__version__):
        assert words in page.text


def test_chosen_cases_as_csv(cli, folder):
    result = cli("run", folder, "--case", NAME, "--report", folder / "r.csv")
    assert result.stdout.endswith("0 of 1 cases passed\n")
    (row,) = csv.DictReader((folder / "r.csv").read_text("utf-8-sig").splitlines())
    assert (row["Case"], row["Status"]) == (f"'{NAME}", "reported")


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("version = 1", (), "has no [[case]]"),
        ("version = 9", (), "update Opscope"),
        (TEXT, ("--case", "swop"), "has no case 'swop'"),
    ],
)
def test_nothing_to_run_is_no_pass(cli, folder, text, options, words):
    (folder / "opscope.toml").write_text(text)
    result = cli("run", folder, *options)
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_watch_runs_a_case_again_when_its_file_changes(cli, folder, monkeypatch):
    def stop():
        raise KeyboardInterrupt

    steps = iter([list, lambda: X.tofile(folder / "tail.bin"), list, list, stop])
    monkeypatch.setattr(_run_command.time, "sleep", lambda _: next(steps)())
    lines = cli("run", folder, "--watch", "--case", NAME).stdout.splitlines()
    assert [line.split()[0] for line in lines if line] == ["FAIL", "PASS"]


def test_a_file_that_is_still_growing_is_not_judged(folder):
    case = SavedCase("model", Case(folder / "x", golden=folder / "golden"))
    runs, watcher = [(case, fingerprint(case.paths))], Watcher()
    for size in (1, 2, 3):
        os.truncate(folder / "golden/x.npy", size)
        assert watcher.poll(runs) == []
    assert [watcher.poll(runs), watcher.poll(runs)] == [[case], []]


@pytest.fixture
def with_code(folder, tmp_path_factory):
    """A case whose golden script, outside the workspace, leaves a mark if it runs."""
    script = tmp_path_factory.mktemp("elsewhere") / "golden.py"
    script.write_text(
        f"import shutil, sys; open({str(folder / 'ran')!r}, 'w')\n"
        "for n in 0, 1: shutil.copy(sys.argv[2 - n], f'{sys.argv[-1]}/output_{n}.npy')"
    )
    (folder / "golden.py").symlink_to(script)
    case = '[[case]]\nkernel = "swap.mlir"\ndevice = "npu"\ngolden_script = "golden.py"'
    (folder / "opscope.toml").write_text(f"version = 1\n{case}")
    return script


def test_code_runs_only_where_all_of_it_is_trusted(cli, folder, with_code):
    def run(*trusted, options=()):
        folders = tuple(map(str, trusted))
        save_settings(replace(settings_with(npu=RIGHT), trusted_folders=folders))
        result = cli("run", folder, "--json", *options)
        return result.exit_code, result.json["verdict"], (folder / "ran").exists()

    for trusted in ([], [folder], [with_code.parent]):
        assert run(*trusted) == (2, "inconclusive", False)
    assert run(folder, with_code.parent) == (0, "pass", True)
    assert run(options=["--trust"]) == (0, "pass", True)


def test_a_run_keeps_the_warnings_of_its_cases(cli, folder):
    case = '[[case]]\ngolden = "golden/x.npy"\nactual = "golden/x.npy"\natol = 9'
    (folder / "opscope.toml").write_text(f"version = 1\n{case}")
    result = cli("run", folder)
    assert (result.exit_code, "output would also pass" in result.stdout) == (0, True)


@pytest.mark.parametrize("option", ["--junit", "--report"])
@pytest.mark.parametrize("name", ["opscope.toml", "tail.bin", "swap.mlir"])
def test_no_output_replaces_a_file_of_the_workspace(cli, folder, option, name):
    before = (folder / name).read_bytes()
    result = cli("run", folder, "--case", "model", option, folder / name)
    assert (result.exit_code, (folder / name).read_bytes()) == (2, before)


def test_two_outputs_cannot_share_a_file(cli, tmp_path):
    same = tmp_path / "same.out"
    result = cli("run", tmp_path, "--junit", same, "--report", same)
    assert (result.exit_code, same.exists()) == (2, False)
    assert "named for two outputs" in result.stderr
