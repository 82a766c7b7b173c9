"""A new source and a new device are one table entry each, and work everywhere."""

import html
import re
import shlex

import numpy as np
import pytest

from opscope.base import read_text
from opscope.devices import DEVICES, Device, Run, Runs
from opscope.sources import SOURCES, Kernel, Source


def read_toy(case, settings, task):
    """A file that holds the name of a function, such as ``exp``."""
    text = f"""func.func @toy(%x: tensor<40xf32>) -> tensor<40xf32> {{
      %0 = math.{read_text(case.source).strip()} %x : tensor<40xf32>
      return %0 : tensor<40xf32>
    }}"""
    return Kernel(text, case.source, case.compile_options, origin="its translation")


class Abacus(Device):
    """Computes exp, whatever it is asked."""

    name = "abacus"
    summary = "Beads."

    def label(self, kernel):
        return "an abacus"

    def run(self, kernel, calls, *, task):
        return Runs(tuple(Run((np.exp(call.inputs[0]),)) for call in calls))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    toy = Source(lambda case: case.source.suffix == ".toy", read_toy)
    monkeypatch.setitem(SOURCES, "toy", toy)
    monkeypatch.setitem(DEVICES, Abacus.name, Abacus)
    for name in ("exp", "sin", "nope"):
        (tmp_path / f"{name}.toy").write_text(name)
    return tmp_path


def test_on_the_command_line(cli, folder):
    right, wrong, broken = (
        cli("check", folder / f"{name}.toy", "--device", "abacus")
        for name in ("exp", "sin", "nope")
    )
    assert [right.exit_code, wrong.exit_code, broken.exit_code] == [0, 1, 2]
    assert "an abacus against the NumPy golden" in right.stdout
    assert "nope.toy: its translation, line 2" in broken.stderr
    assert cli("check", folder / "sin.toy", "--device", "iree").exit_code == 0
    assert "abacus" in cli("devices").stdout


def test_in_a_workspace_and_its_report(cli, folder):
    cases = (
        f'[[case]]\nkernel = "{name}.toy"\ndevice = "abacus"\nseed = 3\n'
        for name in ("exp", "sin")
    )
    (folder / "opscope.toml").write_text("version = 1\n" + "".join(cases))
    ran = cli("run", folder, "--json", "--report", folder / "r.html").json["cases"]
    assert [case["verdict"] for case in ran] == ["passed", "failed"]
    page = (folder / "r.html").read_text()
    assert "an abacus" in page
    commands = re.findall("<pre>(opscope check.*)</pre>", page)
    for case, command in zip(ran, commands, strict=True):
        _, *words = shlex.split(html.unescape(command))
        assert cli(*words, "--json").json == case["result"]
