"""Tables for spreadsheets, in which a name that looks like a formula stays text."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

from opscope.base._writing import printable, write_atomically

_NUMBER = re.compile(r"[-+]?(\d[\d,]*\.?\d*|\.\d+)([eE][-+]?\d+)?%?")


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    risky = text.lstrip().startswith(("=", "+", "-", "@")) and text != "-"
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text


def csv_text(rows: Iterable[Iterable[object]], dialect: str = "excel") -> str:
    out = io.StringIO()
    csv.writer(out, dialect).writerows(map(_cell, row) for row in rows)
    return out.getvalue()


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    write_csv_text(path, csv_text(rows))


def write_csv_text(path: Path, text: str) -> None:
    # Excel needs the BOM to read Chinese text.
    write_atomically(path, printable(text).encode("utf-8-sig"))
