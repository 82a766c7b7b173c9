"""``python docs/screenshots.py [NAME...]`` remakes docs/images from the real window."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from opscope.base import resource_path, user_dir
from opscope.ui.shell import Workbench
from opscope.ui.views.help._welcome import QUESTIONS

IMAGES = Path(__file__).parent / "images"
_CARD_WIDTH = 560


class Window:
    """A fresh workbench. Each move waits for its jobs and returns the current view."""

    def __init__(self, theme: str) -> None:
        self.workbench = Workbench()
        self.workbench.resize(1366, 768)
        self.workbench.start()
        services = self.workbench.services
        services.change_settings(replace(services.settings, theme=theme))

    def wait(self) -> Any:
        for _ in range(2):
            while not self.workbench.at_rest():
                QTest.qWait(10)
            QTest.qWait(100)
        return self.workbench.view

    def open(self, example: str) -> Any:
        self.workbench.nav.open_example(example)
        return self.wait()

    def run(self, command: str) -> Any:
        self.workbench.commands.trigger(command)
        return self.wait()

    def show(self, view: str) -> Any:
        self.wait().subject.show(view)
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
    view = window.run("compile")
    wanted = (s for s in view.run.stages if s.pass_name == "convert-hfusion-to-hivm")
    view.selection.select_stage(next(stage.index for stage in wanted if stage.changed))


def operator_tiling(window: Window) -> None:
    window.open("scale_shift")
    window.show("call")


def tiling(window: Window) -> None:
    window.open("bias_softmax")
    window.run("compile")
    window.show("tiling")


def golden(window: Window) -> None:
    window.open("rms_norm")
    window.run("golden.open").pages.setCurrentIndex(1)


def devices(window: Window) -> None:
    window.open("bias_softmax").subject.change(device="iree")
    window.run("check.run")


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


def key_code(window: Window) -> None:
    window.open("scale_shift")
    page = window.show("keys").keys_page
    page.table.select(page.table.rows()[1])
    window.wait()
    page.code_bar.open_branch()


def repository(window: Window) -> None:
    window.workbench.nav.open_path(resource_path("examples"))
    table = window.wait().table
    table.select(max(table.rows(), key=lambda row: len(row.problems)))


SCENES: dict[str, Callable[[Window], object]] = {
    "window": Window.wait,
    "operator": lambda window: window.open("row_softmax"),
    "operator-tiling": operator_tiling,
    "sweep": lambda window: window.open("row_relu"),
    "python": lambda window: window.open("triton_missing_mask").subject.show(
        "launches"
    ),
    "execution": lambda window: window.open("row_softmax").subject.show("execution"),
    "editor": editor,
    "pipeline": pipeline,
    "pipeline-memory": lambda window: window.open("ub_overflow"),
    "tiling": tiling,
    "simulator": lambda window: window.open("planted_miscompile"),
    "hazards": lambda window: window.open("planted_race"),
    "golden": golden,
    "devices": devices,
    "accuracy": lambda window: window.open("attention_head"),
    "ops": ops,
    "repository": repository,
    "keys": keys,
    "key-code": key_code,
    "explain": lambda window: window.open("server_log"),
    "kernel-types": kernel_types,
    "matmul": lambda window: window.open("matmul_suite"),
    "fusion": lambda window: window.open("fusible_epilogue"),
    "triage": lambda window: window.open("model_triage"),
    "workspaces": lambda window: window.open("team_workspace").run_all.click(),
}
DARK = {"editor", "accuracy"}


def shoot(
    scene: Callable[[Window], object], theme: str, is_card: bool, cache: Path
) -> QImage:
    with tempfile.TemporaryDirectory(prefix="opscope-") as home:
        os.environ["OPSCOPE_HOME"] = home
        Path(home, "cache").symlink_to(cache)  # so that the runtime is built once
        window = Window(theme)
        window.wait()
        scene(window)
        view = window.wait()
        window.shorten_paths(home)
        image: QImage = window.workbench.grab().toImage()
        if is_card:
            smooth = Qt.TransformationMode.SmoothTransformation
            shown = view.panel.pages if hasattr(view, "panel") else view.window()
            top = 0 if hasattr(view, "panel") else window.workbench.tabs.y() + 90
            image = shown.grab(QRect(0, top, shown.width(), 500)).toImage()
            image = image.scaledToWidth(_CARD_WIDTH, smooth)
        for tab in window.workbench.tabs.all():
            window.workbench.tabs.close_tab(tab, confirm=False)
        window.workbench.close()
    return image.convertToFormat(QImage.Format.Format_RGB888)


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # Where packaging/test builds the Python that has PyTorch and triton-ascend.
    os.environ["PATH"] += os.pathsep + str(Path(sys.prefix, "opscope/data/python/bin"))
    app, cache = QApplication([]), user_dir("cache")
    cache.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or (*QUESTIONS, *SCENES):
        if name in QUESTIONS:  # the first screen's own pictures
            for theme in ("light", "dark"):
                image = shoot(partial(Window.open, example=name), theme, True, cache)
                path = resource_path("pictures", f"{name}-{theme}.png")
                image.save(str(path), quality=0)  # the smallest file
        else:
            image = shoot(
                SCENES[name], "dark" if name in DARK else "light", False, cache
            )
            image.save(str(IMAGES / f"{name}.png"), quality=0)
        print(name)
    app.quit()


if __name__ == "__main__":
    main()
