from pathlib import Path

import pytest
from tests.ui.driving import subject

from opscope.base import Settings, has_tool

pytestmark = pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()), reason="needs the Ascend compiler"
)
KERNEL = Path(__file__).parents[2] / "simulate" / "half_scale.ttadapter"


def test_side_by_side_and_then_into_one(workbench, settle, click_action, tmp_path):
    path = tmp_path / "large.ttadapter"
    path.write_text(KERNEL.read_text("utf-8").replace("100", "40960"), "utf-8")
    workbench.nav.open_path(path)
    settle()
    click_action("check.socs")
    settle()
    view = workbench.view
    facts = dict(view.table.rows())
    assert facts["Verdict"] == ("fail", "clean")
    assert "too many" in facts["UB"][0]
    assert "of 253,952 bytes" in facts["UB"][1]
    dict(view.inspected.links)["Look into Ascend950PR_9599"]()
    assert subject(workbench).soc.name == "Ascend950PR_9599"
    assert view.other.currentText() == "Ascend910B1"
    workbench.services.jobs.cancel_all()
    settle()
