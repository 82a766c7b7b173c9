"""The toolbar's list of devices, and Test connection in Settings."""

from PySide6.QtCore import QObject

from opscope.base import CustomDevice, Task
from opscope.ui.shell import Choice, Workbench

_TIPS = {
    "simulator": "The compiler's stages, run on NumPy. No NPU is involved.",
    "iree": "The kernel compiled by IREE, and run on this CPU.",
}


class DeviceChoice(QObject):
    """The device follows the pipeline and the SoC until the user picks one."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self._suited = ""
        bar = workbench.run_bar
        bar.device.set_source(self._choices)
        bar.pipeline.currentIndexChanged.connect(self._follow)
        bar.soc.currentIndexChanged.connect(self._follow)
        workbench.device_test = self._test

    def _choices(self) -> list[Choice]:
        settings = self._workbench.settings
        tips = _TIPS | {
            name: f"{device.host or 'this machine'}$ {device.command}"
            for name, device in settings.devices.items()
        }
        self._suited = self._default()
        names = dict.fromkeys([self._suited, *tips])
        return [Choice(name, tips[name]) for name in names]

    def _default(self) -> str:
        from opscope.case import CompileOptions
        from opscope.devices import default_device
        from opscope.sources import Kernel

        bar = self._workbench.run_bar
        options = CompileOptions(bar.pipeline.name(), bar.soc.name())
        return default_device(
            Kernel("", options=options), self._workbench.settings
        ).name

    def _follow(self) -> None:
        box = self._workbench.run_bar.device
        following = box.name() == self._suited
        self._suited = self._default()
        if following:
            box.choose(self._suited)

    def _test(self, device: CustomDevice, task: Task) -> str:
        from opscope.devices import check_connection

        return check_connection(device, settings=self._workbench.settings, task=task)
