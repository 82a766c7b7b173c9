"""Devices by name. A new one is an entry of `DEVICES`; the user's own win."""

from opscope.base import InputError, Settings
from opscope.devices._command import CommandDevice
from opscope.devices._interface import Device, StagedDevice
from opscope.devices._iree import IreeDevice
from opscope.devices.simulator import SimulatorDevice
from opscope.sources import Kernel

DEVICES: dict[str, type[Device]] = {
    kind.name: kind for kind in (SimulatorDevice, IreeDevice)
}


def device_names(settings: Settings) -> tuple[str, ...]:
    return tuple({**DEVICES, **settings.devices})


def open_device(name: str, settings: Settings) -> Device:
    if name in settings.devices:
        return CommandDevice(name, settings)
    if name in DEVICES:
        return DEVICES[name](settings)
    known = ", ".join(device_names(settings))
    raise InputError(
        f"no device is named {name!r}; add it in Settings, or use one of: {known}"
    )


def default_device(kernel: Kernel, settings: Settings) -> Device:
    """The first in the table that suits the kernel."""
    return next(d for kind in DEVICES.values() if (d := kind(settings)).suits(kernel))


def staged_device(settings: Settings) -> StagedDevice:
    """What runs the stages for a device that cannot."""
    return next(k(settings) for k in DEVICES.values() if issubclass(k, StagedDevice))
