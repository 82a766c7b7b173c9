"""The Ascend SoCs: names, architectures and core counts."""

from opscope.socs._table import DEFAULT_SOC, SHORT_SOCS, SOCS, Soc, find_soc
