"""The op that a rule looks at, and how a rule words a finding about it."""

from collections.abc import Iterator
from pathlib import Path

from opscope.base import Fix, Problem, Severity
from opscope.opinfo.ini import Edits, IniEntry, IniSection

Problems = Iterator[Problem]

# Faults of the kernel reader, which never sees a TBE operator.
_ASCEND_C_RULES = ("field-order", "port-index", "missing-list", "attr-order")
# An OpDef with these errors never gets as far as the readers of an .ini.
_OPBUILD_RESULTS = {
    "column-count": (
        "opbuild needs lists of one length, and generates no dtypes otherwise"
    ),
    "missing-list": "opbuild generates no variants for it",
}


class Subject:
    def __init__(
        self,
        section: IniSection,
        path: Path | None,
        *,
        tbe_file: bool,
        from_opdef: bool = False,
    ) -> None:
        self.section = section
        self.path = path
        self._from_opdef = from_opdef
        self.is_tbe = section.has_tbe_keys or (
            tbe_file and "prebuildPattern" not in section.groups
        )
        self.is_ascend_c = "opInterface" in section.groups and not self.is_tbe

    @property
    def misread(self) -> Severity:
        """For a fault of the kernel reader, which matters if that reads this op."""
        return "error" if self.is_ascend_c else "warning"

    def problem(
        self,
        place: IniEntry | int,
        severity: Severity,
        rule: str,
        message: str,
        fix: tuple[str, Edits] | None = None,
        span: tuple[int, int] | None = None,
        result: str = "",
    ) -> Problem:
        """About a whole line, or about `span` of it. `result` is what CANN does."""
        if self._from_opdef and severity == "error" and rule in _OPBUILD_RESULTS:
            message += f": {_OPBUILD_RESULTS[rule]}"
        elif result:
            message += f", so {result}"
        line = place if isinstance(place, int) else place.line
        start, end = (span[0] + 1, span[1] + 1) if span else (None, None)
        if self.is_tbe and rule in _ASCEND_C_RULES:
            message += " (harmless as long as this is a TBE operator)"
        return Problem(
            severity, message, self.path, line, start, end, rule, fix and Fix(*fix)
        )


def excerpt(text: str) -> str:
    """`text` in quotes, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
