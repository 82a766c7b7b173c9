"""Kernel types: which cores each one runs on, and what each SoC makes of it."""

from dataclasses import dataclass
from typing import Literal

from opscope.socs import Soc

Channel = Literal["mix", "cube", "vector"]


@dataclass(frozen=True)
class KernelType:
    """`number` is the build's; the C++ enum of the same names counts differently."""

    number: int
    short_name: str
    cube: int  # cores of each kind that one block uses
    vector: int
    json_name: str
    elf_type: int
    summary: str

    @property
    def name(self) -> str:
        return f"KERNEL_TYPE_{self.short_name}"

    @property
    def split(self) -> bool:
        """Whether it is for SoCs whose cube and vector cores are separate."""
        return self.json_name == "MIX_AIC"

    @property
    def mixed(self) -> bool:
        """Whether its cores can wait for each other, and its symbols name the core."""
        return self.short_name.startswith("MIX")

    @property
    def internal(self) -> bool:
        return self.short_name.endswith("HARD_SYNC")

    @property
    def ratio(self) -> str:
        return f"{self.cube}:{self.vector}"

    @property
    def channel(self) -> Channel:
        if not self.split or (self.cube and self.vector):
            return "mix"
        return "cube" if self.cube else "vector"


_ROWS = (
    ("AIV_ONLY", 0, 1, "MIX_AIC", 3, "vector cores only, each on its own"),
    ("AIC_ONLY", 1, 0, "MIX_AIC", 2, "cube cores only, each on its own"),
    ("MIX_AIV_HARD_SYNC", 0, 1, "MIX_AIC", 5, "vector cores with a hardware barrier"),
    ("MIX_AIC_HARD_SYNC", 1, 0, "MIX_AIC", 4, "cube cores with a hardware barrier"),
    ("MIX_AIV_1_0", 0, 1, "MIX_AIC", 5, "vector cores that can wait for each other"),
    ("MIX_AIC_1_0", 1, 0, "MIX_AIC", 4, "cube cores that can wait for each other"),
    ("MIX_AIC_1_1", 1, 1, "MIX_AIC", 4, "each cube core with one vector core"),
    ("MIX_AIC_1_2", 1, 2, "MIX_AIC", 4, "each cube core with two vector cores"),
    ("AICORE", 1, 0, "AiCore", 1, "AI cores, which hold both kinds of unit"),
    ("VECTORCORE", 0, 1, "VectorCore", 1, "the extra vector cores only"),
    ("MIX_AICORE", 1, 1, "MIX_AICORE", 1, "AI cores paired with vector cores"),
    ("MIX_VECTOR_CORE", 1, 1, "MIX_VECTOR_CORE", 1, "AI cores and the vector cores"),
)
KERNEL_TYPES = tuple(KernelType(number, *row) for number, row in enumerate(_ROWS))
TYPE_BY_NAME = {kind.name: kind for kind in KERNEL_TYPES}
(AIV_ONLY, AIC_ONLY, _, _, MIX_AIV_1_0, MIX_AIC_1_0, MIX_AIC_1_1, MIX_AIC_1_2) = (
    KERNEL_TYPES[:8]
)
AICORE, VECTORCORE, MIX_AICORE, MIX_VECTOR_CORE = KERNEL_TYPES[8:]


def effective_type(kind: KernelType | None, soc: Soc) -> KernelType:
    """What runs: on a SoC with one kind of core, a selector does nothing."""
    return kind if kind and soc.type_macros == "taken" else AICORE


def refusal(kind: KernelType, soc: Soc) -> str:
    """Why a key of this type cannot be built for `soc`; empty if it can."""
    if soc.type_macros != "taken":
        return ""  # a macro is refused as it is read, and a selector has no effect
    if kind.split != soc.split:
        cores = "separate" if kind.split else "combined"
        return f"it is for SoCs with {cores} cube and vector cores, unlike {soc.name}"
    if kind == VECTORCORE:
        return "CANN has no way to compile it"
    return ""
