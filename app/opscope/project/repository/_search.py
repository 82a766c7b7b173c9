"""Finds operators by name, dtype, SoC, key or a kernel's name from a log."""

import bisect
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from opscope.opinfo import C_TYPES, enum_dtype, short_soc_name
from opscope.project.repository._folders import OperatorFolder, folded, spellings
from opscope.project.repository._rows import OperatorRow
from opscope.socs import DATA_TYPES

_DTYPES = {
    spelling: dtype
    for name in DATA_TYPES
    for dtype in [enum_dtype(name)]
    for spelling in (dtype, name.lower(), name[3:].lower(), C_TYPES.get(dtype, dtype))
} | {"fp16": "float16", "f16": "float16", "fp32": "float32", "f32": "float32"}
_DTYPES |= {f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)}
_KEY = re.compile(r"(?:key[=:]?)?(\d{1,20}|0x[0-9a-f]{1,16})", re.IGNORECASE)
_FROM_A_LOG = re.compile(
    r"\w+?(?:_[0-9a-f]{16,}|_high_p\w+|_\d+_mix_ai[cv]|_\d+_tilingkey|__kernel0)\w*"
    r"|\baclnn[A-Z]\w+"
)
_SEVERITIES = {"errors": "error", "warnings": "warning"}
_MAX_QUERY = 2_000

_Test = Callable[[OperatorRow], bool]


class Query:
    """All words must hold. A kernel's name stands for its operator, whatever else
    its line says."""

    def __init__(self, text: str, root: Path) -> None:
        self._root = root
        self._names: list[str] = []
        self._tests: list[_Test] = []
        self._kernels = _FROM_A_LOG.findall(text[:_MAX_QUERY])
        words = [] if self._kernels else re.findall(r"[^\s,;]+", text[:_MAX_QUERY])
        self._socs = {soc for word in words if (soc := _soc(word))}
        for word in words:
            if test := self._test(word):
                self._tests.append(test)
            else:
                self._names.append(word)

    def may_match(self, found: OperatorFolder | OperatorRow) -> bool:
        """By what is known before an operator is checked."""
        name = folded(found.op_type or found.path.name)
        if self._kernels:
            return any(name in spellings(kernel) for kernel in self._kernels)
        place = folded(str(found.path).removeprefix(str(self._root)))
        return all(
            folded(word) in name or folded(word) in place or name in spellings(word)
            for word in self._names
        )

    def select(self, rows: Iterable[OperatorRow]) -> list[OperatorRow]:
        """Those that bear exactly the name that was asked for come first."""
        found = [
            r for r in rows if self.may_match(r) and all(t(r) for t in self._tests)
        ]
        exact = {*map(folded, self._names)}
        return sorted(found, key=lambda row: folded(row.name) not in exact)

    def _test(self, word: str) -> _Test | None:
        plain = word.lower()
        if dtype := _DTYPES.get(plain.removeprefix("ge::")):
            return lambda row: dtype in row.dtypes
        if soc := _soc(word):
            return lambda row: soc in row.socs
        if key := _KEY.fullmatch(plain):
            value = int(key[1], 16 if "x" in key[1] else 10)
            return lambda row: self._has_key(row, value)
        if severity := _SEVERITIES.get(plain):
            return lambda row: row.count(severity) > 0
        return None

    def _has_key(self, row: OperatorRow, value: int) -> bool:
        return any(
            keys[bisect.bisect_left(keys, value) :][:1] == (value,)
            for soc, keys in row.keys.items()
            if keys and (soc in self._socs or not self._socs)
        )


def _soc(word: str) -> str:
    """``910b`` will do, but a bare number is a key."""
    if word.lower().startswith(("ascend", "kirin", "mc")):
        return short_soc_name(word)
    return short_soc_name(f"ascend{word}") if re.match(r"\d{3}[a-zA-Z_]", word) else ""
