import shutil

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication

from opscope.base import Task, resource_path
from opscope.reports import write_report

EXAMPLE = resource_path("examples", "server_log")


def drop(widget, data):
    none, copy = Qt.KeyboardModifier.NoModifier, Qt.DropAction.CopyAction
    widget.dropEvent(QDropEvent(QPointF(), copy, data, Qt.MouseButton.LeftButton, none))


def test_from_a_log_to_the_faulty_line(workbench, settle, qtbot, tmp_path):
    workbench.nav.open_example("server_log")
    settle()
    view, tab = workbench.view, workbench.tabs.current()
    assert "RowGain, key 1, faulted" in tab.answer.sentence.text()
    assert [f.event.kind for f in view.table.rows()] == ["kernel-fault", "timeout"]
    assert "vector core 21" in view.stated.toPlainText()
    assert not any("507035" in line.text for line in view.lines.table.rows())
    view.lines.tabs.setCurrentIndex(1)
    echo = view.lines.table.rows()[0]
    view.lines.table.select(echo)
    qtbot.keyClick(view.lines.table.view, Qt.Key.Key_Return)
    assert "507035" in tab.editor.editor.line_text(tab.editor.editor.line())
    dict(view.inspected.links)["Go to row_gain.cpp:50"]()
    assert "TILING_KEY_IS(1)" in tab.editor.editor.line_text(tab.editor.editor.line())
    write_report(tmp_path / "a.html", [view.section()(Task())])
    assert "GM address out of range" in (tmp_path / "a.html").read_text()

    qtbot.mouseClick(view.run_case, Qt.MouseButton.LeftButton)
    settle()
    subject = workbench.tabs.current().subject
    assert subject.case.golden_options.tensors["x"] == "float16[37,512]"
    assert subject.result.hazards[0].kind == "out-of-bounds"


def test_a_pasted_log_is_held_against_the_open_operator(open_window, qtbot, cases):
    case = cases / "field" / "no-binary-line"
    window = open_window(case / "op")
    window.tabs.current().show_view("keys")
    qtbot.waitUntil(window.at_rest, timeout=60_000)
    decoder, line = window.view.keys_page.decoder, (case / "line.txt").read_text()
    decoder.entry.setText(line)
    decoder.entry.returnPressed.emit()
    assert "holds no tiling key" in decoder.verdict.text()

    QGuiApplication.clipboard().setText(line)
    qtbot.keyClick(window.tabs, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    qtbot.waitUntil(window.at_rest, timeout=60_000)
    assert "takes bfloat16 for x, w and y" in window.view.details.toPlainText()
    assert not window.view.run_case.isVisible()
    window.close()
    assert "in no column" in open_window().view.details.toPlainText()


def test_dropped_text_a_dropped_source_and_an_unknown_log(workbench, settle, tmp_path):
    data = QMimeData()
    data.setText((EXAMPLE / "server.log").read_text())
    drop(workbench, data)
    settle()
    view = workbench.view
    assert not view.run_case.isVisible()
    data.setUrls([QUrl.fromLocalFile(shutil.copytree(EXAMPLE, tmp_path / "op"))])
    drop(view, data)
    settle()
    view.run_case.click()
    assert "not yet trusted" in workbench.tabs.current().subject.answer.text

    (log := tmp_path / "a.log").write_text("hello\nKeyError: <b>3</b>\n")
    workbench.nav.open_paths([log])
    settle()
    answer = workbench.tabs.current().subject.answer
    assert (answer.level, answer.line) == ("inconclusive", 2)
