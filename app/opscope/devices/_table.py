"""Devices by name: the built-in ones, then the user's, which win over them."""

from opscope.base import InputError, Settings
from opscope.devices._command import CommandDevice
from opscope.devices._interface import Device
from opscope.devices._iree import IreeDevice
from opscope.devices.simulator._device import SimulatorDevice

BUILT_IN: tuple[type[Device], ...] = (SimulatorDevice, IreeDevice)


def device_names(settings: Settings) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(kind.name for kind in BUILT_IN), *settings.devices]))


def open_device(name: str, settings: Settings) -> Device:
    if name in settings.devices:
        return CommandDevice(name, settings)
    for kind in BUILT_IN:
        if kind.name == name:
            return kind(settings)
    known = ", ".join(device_names(settings))
    raise InputError(
        f"no device is named {name!r}; add it in Settings, or use one of: {known}"
    )
