"""Whether a pasted line says anything about the keys of the kernel that is open."""

from typing import TYPE_CHECKING

from opscope.base import InputError, Problem
from opscope.errorlog import KeyLine
from opscope.tools.explain._columns import column_finding

if TYPE_CHECKING:
    from opscope.ascendc import KernelReport

_NO_KEY = (
    "holds no tiling key: it lists dtypes and formats for which no binary was found"
)


def objection_to(line: KeyLine, report: "KernelReport") -> Problem | None:
    """Why the line's key cannot be looked up here; with no key, what the line shows."""
    entries = [entry.name for entry in report.keyset.entries]
    own = report.op_type or next(iter(entries), report.path.stem)
    # A built file is named Op_hash, and a kernel compiled on the fly in lower case.
    built = [report.path.stem.partition("_")[0]] * bool(report.product)
    names = {_folded(name) for name in (own, report.path.stem, *entries, *built)}
    if line.op and _folded(line.op) not in names:
        what = "its dtypes say" if line.key is None else f"key {line.key} of one says"
        message = (
            f"the line is about {line.op}, and this operator is {own}; "
            f"{what} nothing of the other"
        )
        return Problem("error", message, rule="other-operator")
    if line.key is not None:
        return None
    if not (found := report.kernel and column_finding(report.kernel, line.tensors)):
        listed = ", ".join(map(str, line.tensors))
        raise InputError(f"this line {_NO_KEY} ({listed}), and no OpDef is nearby")
    message = f"the line {_NO_KEY}. {found.text}"
    return Problem("error", message, found.path, found.line, rule=found.rule)


def _folded(name: str) -> str:
    return name.removesuffix("_apt").replace("_", "").lower()
