import pytest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QWidget,
)

from opscope.ui.model import examples


def unlabelled(view):
    """The fields and buttons that a screen reader would have no name for."""
    buddies = {label.buddy() for label in view.findChildren(QLabel)}
    fields = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit)
    for widget in view.findChildren(QWidget):
        own = isinstance(widget, fields) and not isinstance(widget.parent(), fields)
        if own and widget.isVisible() and widget not in buddies:
            text = widget.text() if isinstance(widget, QAbstractButton) else ""
            hint = getattr(widget, "placeholderText", str)()
            internal = (
                widget.objectName().startswith("qt_") or not widget.focusPolicy().value
            )
            if not (text or hint or widget.accessibleName() or internal):
                yield f"{type(widget).__name__} in {type(widget.parent()).__name__}"


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
def test_an_example_opens_and_fits_a_laptop(
    example, workbench, settle, tmp_path, monkeypatch, shared_builds
):
    monkeypatch.setattr("opscope.tools.sweep._sweep.RUNS_A_SECOND", 0.01)
    workbench.nav.open_example(example.name, tmp_path / "我的 examples")
    settle()
    assert workbench.banner.text() == ""
    assert workbench.tabs.count() > 1
    tab = workbench.tabs.current()
    for page in list(tab.panes.pages.values()):
        tab.panes.bring_up(page)
        settle()
        assert list(unlabelled(tab)) == []
        assert tab.minimumSizeHint().width() <= 1366, page.key
    smallest = workbench.minimumSizeHint()
    assert smallest.width() <= 1366
    assert smallest.height() <= 700  # a title bar and a task bar take the rest
