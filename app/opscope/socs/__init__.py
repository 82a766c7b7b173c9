"""The Ascend SoCs: names, architectures and core counts."""

from opscope.socs._table import (
    DEFAULT_SOC as DEFAULT_SOC,
    SHORT_SOCS as SHORT_SOCS,
    SOCS as SOCS,
    Soc as Soc,
    find_soc as find_soc,
)

__all__: list[str] = []
