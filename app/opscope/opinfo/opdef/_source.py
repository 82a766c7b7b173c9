"""Preprocesses a C++ file, and remembers where each resulting line came from."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pcpp

from opscope.base import InputError, Task, read_text
from opscope.opinfo.ini import BOM, split_lines

_MAX_HEADER_BYTES = 1 << 20
_MAX_TOKENS = 200_000
_MAX_INCLUDES = 200
_PROJECT_DEPTH = 6
_SHARED_FOLDERS = (".", "inc", "include", "common", "common/inc", "common/include")


@dataclass(frozen=True)
class Source:
    """`lines` has, per line of `text`, its line in the file or that of its include."""

    text: str
    lines: tuple[int, ...]
    foreign: frozenset[int]  # the indexes of lines that came from a header
    unknown_macros: dict[str, int]


def preprocess(text: str, path: Path, task: Task) -> Source:
    text = "\n".join(split_lines(text.removeprefix(BOM)))
    preprocessor = _Preprocessor(path, task)
    rows: list[list[str]] = []
    lines: list[int] = []
    foreign = set()
    place = None
    try:
        preprocessor.parse(text + "\n", str(path.absolute()))
        while token := preprocessor.token():
            if token.value.isspace():
                if rows:
                    rows[-1].append(" ")
                continue
            if (token.source, token.lineno) != place:
                place = token.source, token.lineno
                is_own = preprocessor.include_depth <= 1
                if not is_own:
                    foreign.add(len(rows))
                lines.append(token.lineno if is_own else preprocessor.include_line)
                rows.append([])
            rows[-1].append(token.value.replace("\n", " "))
    except RecursionError:
        raise InputError("its macros or includes nest too deeply", path) from None
    except (IndexError, AttributeError, TypeError, ValueError, AssertionError):
        # How pcpp fails on a malformed directive.
        line = preprocessor.directive_line
        raise InputError("this directive cannot be read", path, line) from None
    joined = "\n".join(map("".join, rows))
    unknown = {
        name: line
        for name, line in preprocessor.unknown_macros.items()
        if name not in preprocessor.macros  # as a guard's is
    }
    return Source(joined, tuple(lines), frozenset(foreign), unknown)


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """Follows the project's own headers, and does without CANN's."""

    def __init__(self, path: Path, task: Task) -> None:
        super().__init__()
        self.define("__cplusplus 201703L")
        self.include_line = self.directive_line = 1
        self.unknown_macros: dict[str, int] = {}
        self._path = path
        self._task = task
        self._tokens = 0
        self._included: set[str] = set()
        for root in path.absolute().parents[:_PROJECT_DEPTH]:
            self.path += [str(root / f) for f in _SHARED_FOLDERS if (root / f).is_dir()]

    def on_directive_handle(self, directive: Any, tokens: Any, *rest: Any) -> Any:
        if self.include_depth <= 1:
            self.directive_line = directive.lineno
            if directive.value == "include":
                self.include_line = directive.lineno
        if directive.value == "include" and not (tokens and tokens[0].value[0] == '"'):
            raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
        return super().on_directive_handle(directive, tokens, *rest)

    def on_file_open(self, is_system_include: bool, includepath: str) -> io.StringIO:
        if includepath in self._included or len(self._included) >= _MAX_INCLUDES:
            return io.StringIO()
        if not Path(includepath).is_file():
            raise FileNotFoundError(includepath)
        self._included.add(includepath)
        try:
            return io.StringIO(
                read_text(Path(includepath), max_bytes=_MAX_HEADER_BYTES)
            )
        except InputError:
            return io.StringIO()  # what needs it is reported as not evaluated

    def on_include_not_found(self, *details: Any) -> None:
        raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)

    def on_directive_unknown(self, *details: Any) -> bool:
        return True

    def on_unknown_macro_in_expr(self, name: str) -> Any:
        self._note(name)
        return super().on_unknown_macro_in_expr(name)

    def on_unknown_macro_in_defined_expr(self, token: Any) -> bool:
        self._note(token.value)
        return False

    def on_error(self, file: str, line: int, msg: str) -> None:
        self._task.log(f"{file}:{line}: {msg}")

    def expand_macros(self, tokens: list[Any], expanding_from: Any = ()) -> Any:
        self._task.check()
        self._tokens += len(tokens) if expanding_from else 0
        if self._tokens > _MAX_TOKENS:
            raise InputError(
                f"its macros expand to over {_MAX_TOKENS:,} tokens", self._path
            )
        return super().expand_macros(tokens, list(expanding_from))

    def _note(self, name: str) -> None:
        if self.include_depth <= 1:
            self.unknown_macros[name] = self.directive_line
