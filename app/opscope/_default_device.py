"""The device that suits a compile.

Not in `opscope.devices`, since the toolbar asks at start-up and must not load NumPy.
"""

from opscope.base import Settings
from opscope.case import CompileOptions
from opscope.pipeline import pipeline_names
from opscope.socs import DEFAULT_SOC, find_soc

_SIMULATED_SOCS = ("ascend910b", "ascend910_93")


def default_device(options: CompileOptions, settings: Settings) -> str:
    """The simulator for the Ascend SoCs that it models, else IREE."""
    pipeline = options.pipeline or pipeline_names(settings)[0]
    if (
        pipeline == "ascend"
        and find_soc(options.soc or DEFAULT_SOC.name).short_name in _SIMULATED_SOCS
    ):
        return "simulator"
    return "iree"
