import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from tests.ascendc.cpu.running import example
from tests.ui.driving import said, subject, turn_to


@pytest.fixture(autouse=True)
def _short(shared_builds, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
    monkeypatch.setattr("opscope.tools.sweep._sweep.RUNS_A_SECOND", 0.01)


def test_a_failure_is_found_opened_and_kept(open_window, qtbot, tmp_path, cli):
    folder = example("row_relu", tmp_path)
    (workspace := tmp_path / "opscope.toml").write_text("version = 1\n")
    window = open_window(folder)

    def settle():
        qtbot.wait(1)
        qtbot.waitUntil(window.at_rest, timeout=180_000)

    subject(window).change(tensors={"x": "float32[8,64]"}, expect={"y": "x * (x > 0)"})
    view = turn_to(window, "sweep")
    view.form.budget.setValue(600)
    view.form.start.click()
    assert "can do anything" in view.banner.text()
    subject(window).trust()
    settle()
    assert (view.form.shapes.text(), view.result) == ("x=float32[m,n]", None)
    view.form.ranges.selectAll()
    QTest.keyClicks(view.form.ranges, "m = 2, n = 1 .. 9000\r")
    settle()
    assert (
        "m=2 n=2049 (fails when n is at least 2049 and n mod 2048 is 1 to 7)"
        in said(window)
    )
    assert [p.rule for p in window.services.problems.all()] == ["mismatch"]
    assert view.section()(None).verdict == "fail"

    spot, canvas = view.map.spots[0], view.map.canvas
    at = canvas.mapFromScene(canvas.getViewBox().mapViewToScene(QPointF(*spot[:2])))
    qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert (view.inspected.title, dict(view.inspected.rows)["Key"]) == ("m=2 n=1", "1")

    view.tables.failures.clicked.emit(view.result.failures[0])
    links = dict(view.inspected.links)
    links["Open as a case"]()
    settle()
    assert subject(window).result.outputs[0].comparison.mismatches == 2
    links["Add to the workspace"]()
    settle()
    assert cli("run", workspace, "--trust").exit_code == 1
    window.close()
    again = open_window()
    again.nav.open_path(folder)
    assert turn_to(again, "sweep").form.ranges.text() == "m = 2, n = 1 .. 9000"
