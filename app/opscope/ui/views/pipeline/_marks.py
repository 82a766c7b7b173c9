"""How a verdict looks in the stage list and the plot."""

import html
from collections.abc import Sequence
from typing import Literal, NamedTuple

from opscope.check import StageVerdict
from opscope.ui import theme

# As pyqtgraph names them.
SYMBOLS = {"match": "o", "mismatch": "s", "fault": "t1"}
_GLYPHS = {"match": "●", "mismatch": "■", "fault": "▲"}


class StageMark(NamedTuple):
    level: Literal["ok", "note", "error"]
    text: str
    tooltip: str = ""


def word_for(verdict: StageVerdict) -> str:
    if verdict.verdict == "unsupported":
        return "not run"
    if verdict.hazards:
        return "hazard"
    return "drift" if verdict.drift else verdict.verdict


def colour_role(verdict: StageVerdict) -> str:
    return "error" if verdict.is_wrong else "accent" if verdict.drift else "ok"


def mark_for(verdict: StageVerdict) -> StageMark:
    word = word_for(verdict)
    if verdict.verdict == "unsupported":
        return StageMark("note", word, f"Not simulated: {verdict.message}.")
    if verdict.is_wrong:
        return StageMark("error", word, f"Simulated: {verdict.message}.")
    if verdict.drift:
        tip = f"Simulated: harmless drift of up to {verdict.drift:.2g} from the golden."
        return StageMark("ok", word, tip)
    return StageMark("ok", word, "Simulated: equal to the golden.")


def legend(verdicts: Sequence[StageVerdict]) -> str:
    """Rich text that counts the stages of each kind."""
    kinds: dict[str, list[StageVerdict]] = {}
    for verdict in verdicts:
        kinds.setdefault(word_for(verdict), []).append(verdict)
    entries = []
    for word, (first, *others) in kinds.items():
        colour = theme.colours()[colour_role(first)].name()
        glyph = _GLYPHS.get(first.verdict, "")
        entries.append(
            f'<span style="color:{colour}">{glyph}</span>&nbsp;'
            f"{len(others) + 1}&nbsp;{html.escape(word)}"
        )
    return " &nbsp;".join(entries)
