"""The simulator as a device: the stages of an Ascend compile, run on NumPy."""

from opscope.devices.simulator._device import SimulatorDevice
