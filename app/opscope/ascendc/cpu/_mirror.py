"""One source file with all that it includes, copied for the compiler.

The copies hold unsaved edits, name each other directly, and drop the toolkit's headers.
Each begins with ``#line``, so messages and debug information name the user's files.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opscope.base import InputError
from opscope.cpp import HeaderSearch, SourceLine, read_source

_MAX_FILES = 2000
# Comments and strings are matched too, so that nothing is taken from inside them.
_INCLUDE = re.compile(
    r'^[ \t]*#[ \t]*include[ \t]*["<](?P<name>[^">\n]+)[">]'
    r'|//.*|/\*[\s\S]*?\*/|"(?:[^"\\\n]|\\.)*"',
    re.MULTILINE,
)
_CORE_ATTRIBUTE = re.compile(r"(?<=#define __aicore__)[ \t]+\[aicore\]")
_GUARDED = re.compile(r"#\s*if.*\n\Z")
# Copies of opbase and the ways into CANN's closed libraries yield to our stand-ins.
_REPLACED = re.compile(
    r"/op_common/|/register/tuning_\w+\.h$|/legacy_common_manager\.h$"
)


@dataclass
class Mirror:
    texts: dict[Path, str] = field(default_factory=dict)
    missing: dict[str, SourceLine] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        for number, text in enumerate(self.texts.values()):
            (folder / f"{number}.h").write_text(text, "utf-8", "surrogateescape")


def _line(number: int, path: Path) -> str:
    quoted = re.sub(r'["\\]', r"\\\g<0>", str(path)).replace("\n", r"\n")
    return f'#line {number} "{quoted}"'


def mirror(
    entry: Path,
    search: HeaderSearch,
    unsaved: Mapping[Path, str],
    rewrite: Callable[[str], str] = str,
) -> Mirror:
    """The entry is 0.h. `rewrite` may change a file's text, but not its lines."""
    found = Mirror()
    numbers = {entry.resolve(): 0}
    files = [entry]
    edited = {path.resolve(): text for path, text in unsaved.items()}

    def include(match: re.Match[str], includer: Path) -> str:
        if not (name := match["name"]):
            return match[0]
        path = search.find(name, includer)
        if path and not _REPLACED.search(path.as_posix()):
            if (number := numbers.setdefault(path.resolve(), len(files))) == len(files):
                files.append(path)
            return f'#include "{number}.h"'
        line = match.string.count("\n", 0, match.start()) + 1
        # One that stands alone in an #ifdef is most likely not wanted here.
        if not path and not _GUARDED.search(
            match.string[max(match.start() - 200, 0) : match.start()]
        ):
            found.missing.setdefault(name, SourceLine(includer, line))
        ours = f"#if __has_include(<{name}>)\n#include <{name}>\n#endif"
        return f"{ours}\n{_line(line, includer)}\n"

    for path in files:
        if len(files) > _MAX_FILES:
            raise InputError(f"includes more than {_MAX_FILES:,} files", entry)
        text = edited.get(path.resolve())
        text = rewrite(read_source(path) if text is None else text)
        text = _CORE_ATTRIBUTE.sub("", text)
        text = _INCLUDE.sub(lambda match, at=path: include(match, at), text)  # type: ignore[misc]
        found.texts[path] = f"{_line(1, path)}\n{text}\n"
    return found
