"""The chip that an operator is tiled for and run on, and how it is to be built."""

import json
from dataclasses import dataclass
from typing import Any

from opscope.ascendc._kernel_source import KernelSource
from opscope.base import InputError, UnsupportedError, read_text, reused
from opscope.socs import SOCS, Soc

_REPOSITORY_OPTIONS = "scripts/kernel/binary_config/ascendc_config.json"
CUBE_MEMORIES = ("L1", "L0A", "L0B", "L0C", "BT", "FB")
_TABLE_BYTES = {"BT": 1 << 10, "FB": 2 << 10}  # for the bias, and for Fixpipe's factors
_L2_BYTES = (
    192 << 20
)  # as public operators' tiling tests have it; it only steers tiling


@dataclass(frozen=True)
class Platform:
    """`ub_bytes` is what tiling may use; the chip has `soc.reserved_bytes` more."""

    soc: Soc
    cores: int
    ub_bytes: int

    @property
    def whole_ub(self) -> int:
        return self.ub_bytes + self.soc.reserved_bytes

    @property
    def cube_cores(self) -> int:
        return max(self.cores // 2, 1) if self.soc.split else self.cores

    @property
    def local_sizes(self) -> list[int]:
        """By the runtime's `Space`."""
        sizes = _TABLE_BYTES | dict(self.soc.memory)
        return [0, self.whole_ub, *(sizes[name] for name in CUBE_MEMORIES)]

    def request(self) -> tuple[Any, ...]:
        soc = self.soc
        sizes = [soc.memory.get(name, 0) for name in ("L0A", "L0B", "L0C", "L1")]
        sizes.append(_L2_BYTES // 2 if "910B4" in soc.name else _L2_BYTES)
        return (
            *(
                soc.short_name.replace("ascend", "").upper().join(("Ascend", "")),
                soc.name,
            ),
            *(
                soc.npu_arch,
                self.cube_cores,
                self.cores,
                soc.system_workspace,
                soc.reserved_bytes,
            ),
            [*sizes, self.whole_ub, 0],
        )


def platform_of(source: KernelSource) -> Platform:
    soc, options = source.soc, source.case.operator_options
    if not soc.system_workspace:
        known = dict.fromkeys(s.short_name for s in SOCS if s.system_workspace)
        message = f"Ascend C runs on the CPU for {', '.join(known)}, not {soc.name}"
        raise UnsupportedError(message, source.folder)
    if not (cores := options.cores or soc.vector_cores):
        raise InputError(f"the cores of {soc.name} are not known; give --cores")
    return Platform(
        soc, cores, options.ub_bytes or soc.memory["UB"] - soc.reserved_bytes
    )


def auto_sync(source: KernelSource, op: str) -> tuple[bool, str]:
    """Whether the compiler adds synchronisation, and which file says so."""
    return reused((auto_sync, source.entry, op), lambda: _auto_sync(source, op))


def _auto_sync(source: KernelSource, op: str) -> tuple[bool, str]:
    if chosen := source.case.operator_options.auto_sync:
        return chosen == "on", "--auto-sync"
    for option in reversed(source.custom_options):
        if flags := [w for w in option.text.split() if w.startswith("--cce-auto-sync")]:
            return not flags[-1].endswith("=off"), option.path.name
    for file in (folder / _REPOSITORY_OPTIONS for folder in source.folder.parents[:3]):
        try:
            rows = json.loads(read_text(file)) if file.is_file() else []
            for row in (row for row in rows if row["name"] == op):
                if source.soc.short_name in row.get("compute_units", ()):
                    said = row.get("auto_sync", True)
                    if isinstance(said, dict):
                        said = said.get(source.soc.short_name, True)
                    return bool(said), file.name
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"not a list of operators: {error}", file) from None
    return True, ""
