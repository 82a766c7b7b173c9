"""What a kernel's Case leaves open, as it will be settled; worked out in a job."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from opscope.base import OpscopeError, Settings
from opscope.case import Case

_SNIFFED = 1 << 20  # characters; a search through more would hold the GIL


@dataclass(frozen=True)
class Setup:
    """`pipelines` has each one's summary, and why it cannot run here if it cannot."""

    pipelines: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    socs: tuple[str, ...] = ()
    devices: Mapping[str, str] = field(default_factory=dict)
    device: str = ""
    has_stages: bool = False  # whether that device runs every stage anyway
    takes_buffers: bool = False
    goldens: tuple[Path, ...] = ()  # an operator's own scripts


def operator_setup(folder: Path) -> Setup:
    from opscope.devices import AscendCDevice
    from opscope.golden import own_goldens

    return Setup(device=AscendCDevice.name, goldens=own_goldens(folder))


def python_setup(case: Case, settings: Settings) -> Setup:
    """A script's launches run on the simulator, and by their last stage alone."""
    from opscope.sources.python import program_kind

    setup = setup_of(case, None, settings)
    with contextlib.suppress(OpscopeError):  # which Check will report
        if program_kind(case) == "export":
            return setup
    return replace(setup, devices={}, has_stages=False)


def setup_of(case: Case, text: str | None, settings: Settings) -> Setup:
    """Without a `text`, the source is someone else's compile."""
    from opscope import devices, pipeline
    from opscope.sources import Kernel

    offered = {
        n: devices.open_device(n, settings) for n in devices.device_names(settings)
    }
    kernel = Kernel((text or "")[:_SNIFFED], case.source, case.compile_options)
    if case.device:
        device = offered.get(case.device)
    elif text is None:
        device = devices.staged_device(settings)
    else:
        device = devices.default_device(kernel, settings)
    return Setup(
        {
            name: (
                pipeline.describe_pipeline(name, settings),
                pipeline.why_unavailable(name, settings),
            )
            for name in pipeline.pipeline_names(settings)
        },
        tuple(soc.name for soc in pipeline.ascend_targets()),
        {name: each.summary for name, each in offered.items()},
        device.name if device else case.device,
        isinstance(device, devices.StagedDevice),
        kernel.takes_buffers or case.source.suffix == ".ttir",
    )
