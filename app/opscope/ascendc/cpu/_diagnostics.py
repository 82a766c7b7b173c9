"""A failed compile in a few words: the user's own errors, or a call that we lack."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from opscope.ascendc.cpu._mirror import Mirror
from opscope.base import (
    CompileError,
    OpscopeError,
    ToolError,
    UnsupportedError,
    read_text,
    resource_path,
)
from opscope.cpp import is_toolkit_header

_MAX_ERRORS = 10
_MAX_MESSAGE = 300
_MESSAGE = re.compile(
    r"^(?P<path>[^\s:][^\n]*?):(?P<line>\d+):(?:(?P<column>\d+):)? +"
    r"(?:(?:fatal )?(?P<kind>error|note): )?(?P<text>.*)",
    re.MULTILINE,
)
_LIBRARY_HEADER = re.compile(
    r"(op_common|op_host|op_kernel|base|runtime|sys|toolchain)/(?!.*atvoss)"
    r"|(std|quantization)/"
    r"|(securec|unistd|fcntl|dlfcn|assert|slog|infershape_\w+_util)\.h$"
)
_OUR_SCOPES = "AscendC|ge|gert|fe|ops::Op|platform_ascendc|Ops::Base|matmul"
# As g++ and clang++ word them.
_UNKNOWN = [
    re.compile(pattern)
    for pattern in (
        r"'(?P<name>\w+)' (?:is not a member of|in namespace|in) '(?P<scope>[^']+)'",
        r"'(?:const |class |struct )*(?P<scope>[^']+)'.* has no member "
        r"named '(?P<name>\w+)'",
        r"no \w+ named '(?P<name>\w+)' in (?:namespace )?'(?P<scope>[^']+)'",
        r"'(?:(?P<scope>[\w:]+)::)?(?P<name>\w+)' (?:was not declared|has not been "
        r"declared|does not name a|is not a namespace-name|is not a type)",
        r"(?P<scope>)(?:no arguments to|undeclared identifier|unknown type name|"
        r"no template named) '(?P<name>\w+)'",
    )
]
_NO_FORM = re.compile(r"(?:no matching \w+.* call to|call of overloaded) '([^(']+)")


class MissingNameError(UnsupportedError):
    """The code may well be right, but needs `name`, which Opscope does not have."""

    name = ""

    @classmethod
    def of(
        cls, name: str, message: str, path: Path | None, line: int | None
    ) -> "MissingNameError":
        error = cls(message, path, line)
        error.name = name
        return error


class _Error(NamedTuple):
    text: str
    path: Path
    line: int
    column: int | None
    is_ours: bool  # found inside our headers, or about their candidates


@functools.cache
def _cann_names() -> frozenset[str]:
    text = read_text(resource_path("ascendc", "absent_names.txt"))
    return frozenset(re.sub("#.*", "", text).split())


@functools.cache
def _our_calls() -> list[str]:
    headers = resource_path("ascendc").glob("*/include/*")
    text = "".join(map(read_text, headers))
    return sorted(set(re.findall(r"\b[A-Z][a-z]\w+(?=[(,])", text)))


def _meant(name: str) -> bool:
    """Whether it is one slip of the pen away from a call of ours."""
    near = (Levenshtein.distance(name, known) == 1 for known in _our_calls())
    return name not in _our_calls() and not name[-1].isdigit() and any(near)


def _errors(stderr: str, sources: Mirror) -> Iterator[_Error]:
    """Each at the user's line that is nearest to it in the compiler's own account."""
    own = {str(path): path for path in sources.texts}
    messages = list(_MESSAGE.finditer(stderr))
    starts = [at for at, found in enumerate(messages) if found["kind"] == "error"]
    for previous, at, following in zip(
        [-1, *starts], starts, [*starts[1:], len(messages)], strict=False
    ):
        before = [m for m in messages[previous + 1 : at] if not m["kind"]]
        notes = [m for m in messages[at + 1 : following] if m["kind"]]
        places = (m for m in (messages[at], *notes, *before) if m["path"] in own)
        place = next(places, None)
        elsewhere = (m["path"] not in own for m in (messages[at], *notes[:1]))
        yield _Error(
            messages[at]["text"][:_MAX_MESSAGE],
            own[place["path"]] if place else next(iter(sources.texts)),
            int(place["line"]) if place else 1,
            int(place["column"]) if place and place["column"] else None,
            any(elsewhere),
        )


def _is_library_like(name: str, error: _Error, sources: Mirror) -> bool:
    """A call or a type, unless the compiler takes it for a slip of the pen."""
    if "did you mean" in error.text and not name.endswith(("Impl", "Tiling")):
        return False
    is_called = re.search(rf"\b{name}\s*(\(|<[^;\n]*>\s*\()", sources.texts[error.path])
    return bool(is_called or re.search("name a|type name|been declared", error.text))


def _is_ours(header: str) -> bool:
    """Whether our headers stand in for it."""
    return bool(is_toolkit_header(header) or _LIBRARY_HEADER.match(header))


def _lack(error: _Error, sources: Mirror) -> MissingNameError | None:
    place = error.path, error.line
    if unknown := next(filter(None, (p.search(error.text) for p in _UNKNOWN)), None):
        name, scope = unknown["name"], unknown["scope"] or ""
        if name not in _cann_names() and _meant(name):
            return None
        if name in _cann_names() or re.match(rf"(?:{_OUR_SCOPES})", scope):
            owner = f"{re.sub('<.*', '', scope)}::" * bool(scope)
            message = f"Opscope does not have {owner}{name}"
            return MissingNameError.of(name, message, *place)
        for header, where in sources.missing.items():
            # Files for another chip are listed too, though the compiler skips them.
            if not _is_ours(header) and (
                where.path == error.path or "arch35" not in str(where.path)
            ):
                message = f"{header} was not found, and {name} is not declared"
                return MissingNameError.of(header, message, *where)
        if _is_library_like(name, error, sources):
            message = f"{name} is neither declared here nor in Opscope's headers"
            return MissingNameError.of(name, message, *place)
    elif error.is_ours and (call := _NO_FORM.search(error.text)):
        name = re.sub(r"<.*>", "", call[1])
        message = f"Opscope has no form of {name} for these arguments"
        return MissingNameError.of(f"{name}(…)", message, *place)
    for header, where in sources.missing.items():
        if where.path == error.path and not _is_ours(header):
            return MissingNameError.of(header, f"{header} was not found", *where)
    return None


def compile_error(stderr: str, sources: Mirror) -> OpscopeError:
    """The first error decides, since the others often only follow from it."""
    errors = list(_errors(stderr, sources))
    if not errors:
        said = stderr.strip().splitlines()[:1] or ["the compiler failed"]
        return ToolError(said[0][:_MAX_MESSAGE], next(iter(sources.texts)))
    if lack := _lack(errors[0], sources):
        return lack
    distinct = {(e.path, e.line): e for e in reversed(errors)}
    first, *others = (
        CompileError(error.text, error.path, error.line, error.column)
        for error in errors
        if distinct[error.path, error.line] is error
    )
    first.others = tuple(others[: _MAX_ERRORS - 1])
    return first
