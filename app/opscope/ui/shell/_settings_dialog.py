"""The Settings dialog."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Generic, TypeVar, cast, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from opscope.base import (
    TOOLS,
    CustomDevice,
    CustomPipeline,
    InputError,
    MissingToolError,
    OpscopeError,
    Settings,
    Theme,
    find_tool,
    load_settings,
)
from opscope.ui.model import Services
from opscope.ui.widgets import Banner, button, column, label, row, tooltip

R = TypeVar("R", CustomPipeline, CustomDevice)

# field: (label, hint)
_PIPELINE_FIELDS = {
    "tool": ("Program", "mlir-opt, or the path of your own *-opt"),
    "passes": ("Passes", "--canonicalize --cse"),
}
_DEVICE_FIELDS = {
    "command": ("Command", "./run.sh"),
    "host": (
        "SSH host",
        "Empty for this machine, else user@host or a Host of ~/.ssh/config",
    ),
    "ssh_options": ("SSH options", "-p 2222 -J gateway"),
    "directory": (
        "Project folder",
        "Optional; its files are linked into the run folder",
    ),
    "input_files": (
        "Input files",
        "input_{index}.bin, input_{name}.bin, or a list of names",
    ),
}


def _line(text: str, hint: str) -> QLineEdit:
    field = QLineEdit(text, placeholderText=hint)
    field.setToolTip(tooltip(hint))
    return field


def _form(rows: Mapping[str, QWidget], note: str = "") -> QWidget:
    page = QWidget()
    form = QFormLayout(page)
    if note:
        form.addRow(label(note, "muted", wrap=True))
    for title, field in rows.items():
        form.addRow(title, field)
    return page


class RecordsPage(QWidget, Generic[R]):
    """Named pipelines or devices: a list, and a form for the selected one."""

    def __init__(
        self,
        blank: R,
        records: Mapping[str, R],
        fields: Mapping[str, tuple[str, str]],
        note: str,
    ) -> None:
        super().__init__()
        self._blank: R = blank
        self._records: list[R] = list(records.values())
        self.list = QListWidget()
        self.list.setMaximumWidth(170)
        self.list.setAccessibleName("Names")
        self.list.addItems(list(records))
        self.name = _line("", "As shown in the bar and given on the command line")
        self.fields = {key: _line("", hint) for key, (_, hint) in fields.items()}
        titled = {fields[key][0]: field for key, field in self.fields.items()}
        self.form = _form({"Name": self.name, **titled}, note)
        self.add_button = button("Add", self._add, "add")
        self.buttons = row(
            self.add_button, button("Remove", self._remove, "remove"), None
        )
        self.setLayout(column(row(self.list, self.form), self.buttons, margin=8))
        self.list.currentRowChanged.connect(self._show)
        for field in (self.name, *self.fields.values()):
            field.textEdited.connect(self._store)
        self.list.setCurrentRow(0)
        self._show()

    def current(self) -> R | None:
        return (
            self._records[self.list.currentRow()]
            if self.list.currentRow() >= 0
            else None
        )

    def records(self) -> dict[str, R]:
        names = [self.list.item(i).text().strip() for i in range(self.list.count())]
        for name in names:
            if not name or names.count(name) > 1:
                raise InputError(f"Each name must be given once; “{name}” is not.")
        return dict(zip(names, self._records, strict=True))

    def _show(self) -> None:
        record = self.current()
        self.form.setEnabled(record is not None)
        self.name.setText(self.list.currentItem().text() if record else "")
        for key, field in self.fields.items():
            field.setText(getattr(record, key, ""))

    def _store(self) -> None:
        values = {key: field.text().strip() for key, field in self.fields.items()}
        self._records[self.list.currentRow()] = dataclasses.replace(
            self._blank, **values
        )
        self.list.currentItem().setText(self.name.text())

    def _add(self) -> None:
        self._records.append(self._blank)
        self.list.addItem(f"mine-{len(self._records)}")
        self.list.setCurrentRow(self.list.count() - 1)
        self.name.setFocus()
        self.name.selectAll()

    def _remove(self) -> None:
        if (index := self.list.currentRow()) >= 0:
            self.list.setCurrentRow(-1)
            self.list.takeItem(index)
            del self._records[index]
            self.list.setCurrentRow(min(index, self.list.count() - 1))


class SettingsDialog(QDialog):
    def __init__(self, services: Services, parent: QWidget, page: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._services = services
        settings = services.settings
        with contextlib.suppress(OpscopeError):  # Save reports a broken file
            settings = load_settings()
        self.banner = Banner()
        self.pipelines = RecordsPage(
            CustomPipeline(),
            settings.pipelines,
            _PIPELINE_FIELDS,
            "A pipeline of your own: any *-opt program and its passes.",
        )
        self.devices = RecordsPage(
            CustomDevice(),
            settings.devices,
            _DEVICE_FIELDS,
            "A shell command, run in a fresh folder that holds kernel.mlir, run.json "
            "and input/. It leaves its results in output/. No password is stored.",
        )
        self.test_button = button("Test connection", self._test_device)
        self.devices.buttons.addWidget(self.test_button)
        self.pages = QTabWidget()
        for title, content in {
            "General": self._general_page(settings),
            "Tools": self._tools_page(settings),
            "Pipelines": self.pipelines,
            "Devices": self.devices,
        }.items():
            self.pages.addTab(content, title)
            if title.lower() == page.lower():
                self.pages.setCurrentWidget(content)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Save | standard.Cancel)
        self.buttons.accepted.connect(self._save)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._on_finished)
        self.setLayout(column(self.pages, self.banner, self.buttons, margin=10))
        self.resize(760, 460)
        # As the fields have rounded it, so that only the user's changes are saved.
        self._shown = self._chosen(settings.pipelines, settings.devices)

    def _general_page(self, settings: Settings) -> QWidget:
        self.theme = QComboBox()
        self.theme.addItems(get_args(Theme))
        self.theme.setCurrentText(settings.theme)
        self.font_size = QSpinBox(minimum=6, maximum=40, suffix=" pt")
        self.font_size.setValue(settings.font_size)
        self.time_limit = QDoubleSpinBox(
            decimals=1, minimum=0.1, maximum=1e6, suffix=" s"
        )
        self.time_limit.setValue(settings.time_limit)
        self.cann_home = _line(settings.cann_home, "Optional, such as ~/Ascend/cann")
        self.build_command = _line(
            settings.build_command,
            "Run by Build in the operator's folder: bash build.sh",
        )
        return _form(
            {
                "Theme": self.theme,
                "Editor font size": self.font_size,
                "Time limit of a compile or run": self.time_limit,
                "CANN folder": self.cann_home,
                "Build command": self.build_command,
            }
        )

    def _tools_page(self, settings: Settings) -> QWidget:
        self.tools = {}
        defaults = dataclasses.replace(settings, tools={})
        for name in dict.fromkeys([*TOOLS, *settings.tools]):
            try:
                hint = str(find_tool(name, defaults))
            except MissingToolError as error:
                hint = f"not found: {error.advice}"
            self.tools[name] = _line(settings.tools.get(name, ""), hint)
        return _form(self.tools, "A path given here wins over the one that was found.")

    def _test_device(self) -> None:
        from opscope.devices import check_connection

        device, settings = self.devices.current(), self._services.settings
        if device is None:
            self.banner.show_message("Add a device first.")
            return
        self.banner.show_message("Connecting…")
        self._services.jobs.start(
            "Test connection",
            lambda task: check_connection(device, settings=settings, task=task),
            owner=self,
            key="test",
            on_done=self.banner.show_message,
            on_error=lambda error: self.banner.show_message(str(error), "error"),
        )

    def _chosen(
        self,
        pipelines: Mapping[str, CustomPipeline],
        devices: Mapping[str, CustomDevice],
    ) -> Settings:
        paths = {name: field.text().strip() for name, field in self.tools.items()}
        return Settings(
            theme=cast(Theme, self.theme.currentText()),
            font_size=self.font_size.value(),
            time_limit=self.time_limit.value(),
            cann_home=self.cann_home.text().strip(),
            build_command=self.build_command.text().strip(),
            tools={name: path for name, path in paths.items() if path},
            pipelines=pipelines,
            devices=devices,
        )

    def _save(self) -> None:
        try:
            chosen = self._chosen(self.pipelines.records(), self.devices.records())
            self._services.change_settings(chosen, self._shown)
        except OpscopeError as error:
            self.banner.show_message(str(error), "error")
        else:
            self.accept()

    def _on_finished(self) -> None:
        self._services.jobs.abandon(self)
