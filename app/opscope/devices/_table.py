"""Devices by name. A new one is an entry of `DEVICES`; the user's own win."""

from opscope.base import InputError, Settings
from opscope.devices._ascendc import AscendCDevice
from opscope.devices._command import CommandDevice
from opscope.devices._interface import Device, StagedDevice
from opscope.devices._iree import IreeDevice
from opscope.devices.simulator import SimulatorDevice
from opscope.sources import Kernel

DEVICES: dict[str, type[Device]] = {
    kind.name: kind for kind in (SimulatorDevice, IreeDevice, AscendCDevice)
}


def device_names(settings: Settings, kernel: type[Kernel] = Kernel) -> tuple[str, ...]:
    """Of those that take this kind of kernel."""
    kinds = DEVICES | dict.fromkeys(settings.devices, CommandDevice)
    return tuple(name for name, kind in kinds.items() if kind.takes is kernel)


def open_device(name: str, settings: Settings) -> Device:
    if name in settings.devices:
        return CommandDevice(name, settings)
    if name in DEVICES:
        return DEVICES[name](settings)
    known = ", ".join({**DEVICES, **settings.devices})
    raise InputError(
        f"no device is named {name!r}; add it in Settings, or use one of: {known}"
    )


def default_device(kernel: Kernel, settings: Settings) -> Device:
    """The first in the table that suits the kernel."""
    kinds = (kind for kind in DEVICES.values() if kind.takes is type(kernel))
    return next(device for kind in kinds if (device := kind(settings)).suits(kernel))


def staged_device(settings: Settings) -> StagedDevice:
    """What runs the stages for a device that cannot."""
    return next(k(settings) for k in DEVICES.values() if issubclass(k, StagedDevice))
