"""Which kernel type each key gets: declared, by default, or estimated."""

import re
from collections.abc import Sequence

from opscope.ascendc._kernel_types import (
    AIC_ONLY,
    AICORE,
    AIV_ONLY,
    MIX_AIC_1_0,
    MIX_AIC_1_1,
    MIX_AIC_1_2,
    MIX_AICORE,
    MIX_AIV_1_0,
    MIX_VECTOR_CORE,
    TYPE_BY_NAME,
    KernelType,
    refusal,
)
from opscope.ascendc.keys._key_set import TilingKey, Typing
from opscope.ascendc.keys._markers import Markers, TypeMacro
from opscope.base import Problem, Severity
from opscope.cpp import CodeBlock, SourceLine
from opscope.socs import Soc

# Each in Ascend C's API, its C API and the compiler's own intrinsics.
_CUBE_CALLS = re.compile(
    r"(?=[MFLIBamlic_])\b(?:(?:Mmad\w*|Fixpipe|LoadData\w*|Iterate(?:All|N?Batch)"
    r"|asc_mmad\w*|mad(?:_\w+)?"
    r"|(?:load|img2col\w*)_(?:cbuf|gm)_to_c[ab]\w*|copy_(?:matrix_cc|gm_to_cbuf)\w*)"
    r"(?=\s*[<(])|MatmulImpl|BlockMmad\w*|__c[abc]__)\b"
)
_VECTOR_CALLS = re.compile(
    r"\b(?:(?:Cast|Duplicate|Muls|Adds?|Sub|Mul|Div|Exp|(?:Whole|Block)?Reduce(?:Sum|Max)"
    r"|v(?:adds?|sub|muls?|div|exp|ln|abs|max|min|relu|sqrt|rec|conv\w*|cg?add|cg?max)"
    r"|vector_dup|copy_gm_to_ubuf\w*|copy_ubuf_to_gm\w*|asc_copy_(?:gm2ub|ub2gm)\w*)"
    r"(?=\s*[<(])|VEC(?:IN|OUT|CALC)|__ubuf__)\b"
)
_CROSS_CORE = re.compile(
    r"(?=[fwC])\b(?:ffts_cross_core_sync|wait_flag_dev|CrossCore(?:Set|Wait)Flag)(?=\s*[<(])"
)


class TypeRules:
    """The type macros of a source, as one SoC takes them."""

    def __init__(self, markers: Markers, soc: Soc, code: Sequence[CodeBlock]) -> None:
        self.default: Typing | None = None
        self.per_key: dict[int, Typing] = {}
        self.problems: list[Problem] = []
        self.estimate = estimate_type(markers, soc, code)
        self._soc = soc
        if soc.type_macros != "ignored":
            for macro in markers.types:
                self._read(macro)

    def typing_of(self, key: int) -> Typing:
        return self.per_key.get(key) or self.default or self.estimate

    def _read(self, macro: TypeMacro) -> None:
        soc, place, kind = self._soc, macro.place, TYPE_BY_NAME.get(macro.name)
        number = re.match("[0-9]+", macro.key)
        if macro.ignored:
            message = f"CANN ignores {macro.name} here: {macro.ignored}"
            self.problems.append(place.problem("warning", "type-ignored", message))
        elif soc.type_macros == "refused":
            message = f"{soc.name} takes no kernel type, not even {macro.name}"
            self.problems.append(place.problem("error", "type-refused", message))
        elif not kind or kind.internal:
            message = f"{macro.name} is not a kernel type that a source may name"
            severity: Severity = "error" if soc.split else "warning"
            self.problems.append(place.problem(severity, "kernel-type", message))
        elif number:
            self.per_key[int(number[0])] = Typing(kind, "per-key macro", place)
        elif kind.split == soc.split:  # one file may carry a default for each family
            self.default = Typing(kind, "default", place)

    def _reject(self, place: SourceLine | None, message: str) -> None:
        path, line = place or (None, None)
        self.problems.append(Problem("error", message, path, line, rule="kernel-type"))

    def check(self, keys: Sequence[TilingKey]) -> None:
        """Add a problem for each way in which the build would refuse these types."""
        firsts = {id(key.typing): key for key in reversed(keys)}.values()
        untyped = [key for key in firsts if not key.typing.declared]
        typed = {key.typing.declared: key for key in firsts if key.typing.declared}
        if untyped and (typed or self.per_key):
            other = next(iter(typed.values())).value if typed else min(self.per_key)
            self._reject(
                untyped[0].place,
                f"key {untyped[0].value} has no kernel type and there is no "
                f"KERNEL_TASK_TYPE_DEFAULT, although key {other} has one",
            )
        for kind, key in typed.items():
            if reason := refusal(kind, self._soc):
                self._reject(
                    key.typing.place, f"key {key.value} cannot be {kind.name}: {reason}"
                )
        if MIX_AICORE in typed and MIX_VECTOR_CORE in typed:
            self._reject(
                typed[MIX_AICORE].typing.place,
                f"one kernel cannot mix {MIX_AICORE.name} with {MIX_VECTOR_CORE.name}",
            )

    def check_lists(self, keys: Sequence[TilingKey]) -> None:
        leaders = {key.leader for key in keys}
        for key in keys:
            grouped = key.leader is not None or key.value in leaders
            if grouped and key.typing.declared not in (MIX_AIC_1_1, MIX_AIC_1_2):
                self._reject(
                    key.place,
                    f"key {key.value} is in a TILING_KEY_LIST, so its type must be "
                    f"declared as {MIX_AIC_1_1.name} or {MIX_AIC_1_2.name}",
                )


def estimate_type(markers: Markers, soc: Soc, code: Sequence[CodeBlock]) -> Typing:
    """CANN decides by the opcodes of the first key; offline there is only the text."""
    if not soc.split:
        evidence = f"every AI core of {soc.name} holds both cube and vector units"
        return Typing(AICORE, "estimate", None, (evidence,))
    if markers.kfc_server:
        evidence = f"a KFC (matmul) server is started at {markers.kfc_server}"
        return Typing(MIX_AIC_1_2, "estimate", markers.kfc_server, (evidence,))
    cube = _first_use(code, _CUBE_CALLS)
    facts = ["no KFC (matmul) server is started"]
    facts.append(f"cube code: {cube}" if cube else "no cube call was seen")
    if cube and (vector := _first_use(code, _VECTOR_CALLS)):
        return Typing(MIX_AIC_1_2, "estimate", None, (*facts, f"vector code: {vector}"))
    kind: KernelType = AIC_ONLY if cube else AIV_ONLY
    barrier = markers.hard_sync and f"SyncAll at {markers.hard_sync}"
    if sync := barrier or _first_use(code, _CROSS_CORE):
        kind = MIX_AIC_1_0 if cube else MIX_AIV_1_0
        facts.append(f"hard sync: {sync}")
    else:
        facts.append("no hard sync (SyncAll) was seen")
    return Typing(kind, "estimate", markers.hard_sync, tuple(facts))


def _first_use(code: Sequence[CodeBlock], calls: re.Pattern[str]) -> str:
    for block in code:
        if match := block.first(calls):
            return f"{match[0]} at {block.place_of(match.start())}"
    return ""
