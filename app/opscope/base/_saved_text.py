"""A file's exact text, and how to write edited text in the same manner."""

import functools
import hashlib
import re
from dataclasses import dataclass

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class SavedText:
    verbatim: str

    @functools.cached_property
    def text(self) -> str:
        """As it is edited: LF line ends and no BOM."""
        text = self.verbatim.removeprefix(_BOM)
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()

    def with_text(self, text: str) -> "SavedText":
        """Lines that stay keep their ends; new ones get the file's most common."""
        bom = _BOM if self.verbatim.startswith(_BOM) else ""
        crlf = self.verbatim.count("\r\n")
        counts = {
            "\n": self.verbatim.count("\n") - crlf,
            "\r\n": crlf,
            "\r": self.verbatim.count("\r") - crlf,
        }
        usual = max(counts, key=counts.__getitem__)
        if counts[usual] == sum(counts.values()):
            return SavedText(bom + text.replace("\n", usual))
        return SavedText(bom + self._with_mixed_ends(text, usual))

    def _with_mixed_ends(self, text: str, usual: str) -> str:
        from rapidfuzz.distance import Levenshtein

        old_ends = [*_LINE_END.findall(self.verbatim), usual]
        lines = text.split("\n")
        ends = [usual] * len(lines)
        for op in Levenshtein.opcodes(self.text.split("\n"), lines):
            if op.tag in ("equal", "replace"):
                ends[op.dest_start : op.dest_end] = old_ends[op.src_start : op.src_end]
        ends[-1] = ""
        for i in range(1, len(lines)):
            # A lone CR followed by an empty line's LF would be read as one CRLF.
            if ends[i - 1] == "\r" and not lines[i] and ends[i] == "\n":
                ends[i] = "\r\n"
        return "".join(line + end for line, end in zip(lines, ends, strict=True))
