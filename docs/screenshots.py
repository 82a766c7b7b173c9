"""``python docs/screenshots.py [NAME...]`` remakes docs/images from the real window."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from opscope.ui._app import make_workbench

IMAGES = Path(__file__).parent / "images"


class Window:
    """A fresh workbench. Each move waits for its jobs and returns the current tab."""

    def __init__(self, theme: str) -> None:
        self.workbench = make_workbench()
        self.workbench.resize(1366, 768)
        self.workbench.start()
        self.workbench.set_theme(theme)

    def wait(self) -> Any:
        QTest.qWait(100)
        while not self.workbench.at_rest():
            QApplication.processEvents()
        QTest.qWait(100)
        return self.workbench.tabs.current()

    def open(self, example: str) -> Any:
        self.workbench.open_example(example)
        return self.wait()

    def run(self, action: str) -> Any:
        self.workbench.actions_.trigger(action)
        return self.wait()

    def shorten_paths(self, home: str) -> None:
        """The temporary folder's random name would change the picture each time."""
        for field in self.workbench.findChildren(QLineEdit):
            if home in field.text():
                with QSignalBlocker(field):
                    field.setText(field.text().replace(f"{home}/data/", ""))


def editor(window: Window) -> None:
    view = window.open("rms_norm")
    view.editor.replace_text(view.text().replace("%7, %weight", "%7, %wieght"))
    view.go_to(7, 31)


def pipeline(window: Window) -> None:
    window.open("rms_norm")
    panel = window.run("compile")
    wanted = (s for s in panel.run.stages if s.pass_name == "convert-hfusion-to-hivm")
    panel.select_stage(next(stage.index for stage in wanted if stage.changed))


def golden(window: Window) -> None:
    window.open("rms_norm")
    window.run("golden.open").pages.setCurrentIndex(1)


def devices(window: Window) -> None:
    window.open("bias_softmax")
    window.workbench.run_bar.device.choose("iree")
    window.run("check.run")


def accuracy(window: Window) -> None:
    window.open("tail_tile").panel.findings.lines[0].buttons[0].click()


def ops(window: Window) -> None:
    form = window.open("op_ini_faulty").form
    form.select(1)
    form.grids["Variants"].select(4, 1)


def keys(window: Window, key: str = "17435146") -> None:
    entry = window.open("tiled_matmul").keys_page.decoder.entry
    entry.setText(key)
    entry.returnPressed.emit()


def kernel_types(window: Window) -> None:
    keys(window, "151652874")
    view = window.wait()
    view.pages.setCurrentWidget(view.types_page)


SCENES: dict[str, Callable[[Window], object]] = {
    "window": Window.wait,
    "editor": editor,
    "pipeline": pipeline,
    "pipeline-memory": lambda window: window.open("ub_overflow"),
    "simulator": lambda window: window.open("planted_miscompile"),
    "golden": golden,
    "devices": devices,
    "accuracy": accuracy,
    "ops": ops,
    "keys": keys,
    "kernel-types": kernel_types,
    "matmul": lambda window: window.open("matmul_suite"),
    "fusion": lambda window: window.open("fusible_epilogue"),
    "triage": lambda window: window.open("model_triage"),
    "workspaces": lambda window: window.open("team_workspace").run_all.click(),
}
DARK = {"editor", "accuracy"}


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    IMAGES.mkdir(exist_ok=True)
    for name in sys.argv[1:] or SCENES:
        with tempfile.TemporaryDirectory(prefix="opscope-") as home:
            os.environ["OPSCOPE_HOME"] = home
            window = Window("dark" if name in DARK else "light")
            window.wait()
            SCENES[name](window)
            window.wait()
            window.shorten_paths(home)
            image = window.workbench.grab().toImage()
            image = image.convertToFormat(QImage.Format.Format_RGB888)
            image.save(str(IMAGES / f"{name}.png"), quality=0)  # the smallest file
            for view in window.workbench.tabs.views():
                window.workbench.tabs.close_view(view, confirm=False)
            window.workbench.close()
            print(name)
    app.quit()


if __name__ == "__main__":
    main()
