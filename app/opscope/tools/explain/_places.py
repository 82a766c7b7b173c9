"""Finds the file and line that a log names, in a checkout that may have moved on."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from opscope.base import Task
from opscope.cpp import read_source
from opscope.errorlog import Facts
from opscope.tools.explain._finding import SourceFinding

_LITERALS = re.compile(r'(?:"(?>[^"\\\n]|\\.)*+"\s*+)+')
_CONVERSION = re.compile(r"%[-+ #0-9.]*[hlzjt]*[a-zA-Z]")
_TELLING = 10  # characters of a format that are no conversion


class Files:
    """The files below a folder, by name."""

    def __init__(self, root: Path, task: Task) -> None:
        self._root, self._task = root, task

    @functools.cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found = defaultdict(list)
        for folder, folders, names in os.walk(self._root):
            self._task.check()
            folders[:] = sorted(name for name in folders if name[0] != ".")
            for name in names:
                found[_stem(name)].append(Path(folder, name))
        return found

    def named(self, logged: str, near: Path | None) -> list[Path]:
        """Those with the most of its folders first, and then those of the operator."""
        parts = PurePosixPath(logged).parts[::-1]

        def rank(path: Path) -> tuple[int, bool]:
            pairs = zip(path.parts[::-1], parts, strict=False)
            shared = next((i for i, (a, b) in enumerate(pairs) if a != b), len(parts))
            return -shared, not (near and path.is_relative_to(near))

        return sorted(self._by_stem.get(_stem(parts[0]), ()) if parts else (), key=rank)


def _stem(name: str) -> str:
    """CANN's releases have as .cc what its repositories have as .cpp."""
    return re.sub(r"\.cc$", ".cpp", name)


def place_finding(files: list[Path], facts: Facts) -> SourceFinding | None:
    """The line that prints the message, or else the line that the log names."""
    printing = [
        (-length, rank, abs(line - (facts.line or 0)), path, line)
        for rank, path in enumerate(files[:20])
        for length, line in _printers(read_source(path), facts.reason or "")
    ]
    if printing:
        *_, path, line = min(printing)
        return SourceFinding("message", "This line prints the message", path, line)
    if not files:
        return None
    text = "The log names this line; it may have moved since"
    return SourceFinding("place", text, files[0], facts.line)


def _printers(text: str, message: str) -> Iterator[tuple[int, int]]:
    """The lines whose format string could give `message`, with how much it fixes."""
    for literal in _LITERALS.finditer(text):
        joined = re.sub(r'"\s*"', "", literal[0].strip())[1:-1].replace('\\"', '"')
        parts = _CONVERSION.split(joined.removesuffix("\\n").rstrip(". "))
        at = 0
        for part in parts:
            if (at := message.find(part, at)) < 0:
                break
            at += len(part)
        length = sum(map(len, parts))
        if at >= 0 and length >= _TELLING and " " in joined:
            yield length, text.count("\n", 0, literal.start()) + 1
