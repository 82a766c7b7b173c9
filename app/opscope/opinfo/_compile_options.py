"""custom_compile_options.ini: lines of ``OpType,soc;soc,option;option``."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from opscope.base import Fix, InputError, Problem, read_text
from opscope.opinfo.ini import BOM, COMMENT_MARKS, bare, splice, split_lines
from opscope.socs import SHORT_SOCS, Soc, find_soc

OPTIONS_FILE = "custom_compile_options.ini"
MAX_OPTIONS_BYTES = 4 << 20

_FOLDERS = (".", "autogen", "build_out/autogen", "build/autogen")
_PROJECT_DEPTH = 3  # from op_kernel/arch35/ up to the project
_ALL_OPS, _ALL_SOCS = "ALL", ""


@dataclass(frozen=True)
class CustomOption:
    text: str
    path: Path
    line: int


class _Line(NamedTuple):
    number: int
    op: str
    socs: tuple[str, ...]  # short names
    options: tuple[str, ...]


def find_options_file(near: Path) -> Path | None:
    """Beside a file or in a folder, or where its project's build generates it."""
    near = near.absolute()
    start = near if near.is_dir() else near.parent
    for root in [start, *start.parents][:_PROJECT_DEPTH]:
        for folder in _FOLDERS:
            if (path := root / folder / OPTIONS_FILE).is_file():
                return path
        if (root / "op_host").is_dir():
            break
    return None


def compile_options(near: Path, op_type: str, soc: Soc) -> tuple[CustomOption, ...]:
    """What the project's options file adds to an op's compile, in compiler order."""
    path = find_options_file(near)
    if path is None:
        return ()
    text = read_text(path, max_bytes=MAX_OPTIONS_BYTES, verbatim=True)
    return effective_options(text, path, op_type, soc)


def effective_options(
    text: str, path: Path, op_type: str, soc: Soc
) -> tuple[CustomOption, ...]:
    lines = list(_parse(text))
    own = [line for line in lines if line.op == op_type]
    last_all = [line for line in lines if line.op == _ALL_OPS][-1:]
    options: list[CustomOption] = []
    for group in (last_all, own):
        by_soc = {name: line for line in group for name in line.socs}
        for line in filter(None, map(by_soc.get, (soc.short_name, _ALL_SOCS))):
            options += (CustomOption(o, path, line.number) for o in line.options if o)
    return tuple(options)


def _parse(text: str) -> Iterator[_Line]:
    for number, line in enumerate(split_lines(text), 1):
        if line.count(",") == 2:
            op, socs, options = line.split(",")
            yield _Line(
                number,
                _ALL_OPS if op.upper() == _ALL_OPS else op,
                tuple(map(_short_name, socs.split(";"))),
                tuple(options.split(";")),
            )


def _short_name(name: str) -> str:
    """Names that are not full ones pass through."""
    with contextlib.suppress(InputError):
        return find_soc(name, full_only=True).short_name
    return name.lower()


def lint_options(
    text: str, path: Path | None, op_types: Collection[str]
) -> tuple[Problem, ...]:
    """`op_types` are the project's ops; if it is empty, op names are not checked."""
    lines = split_lines(text)
    findings = [
        finding
        for number, line in enumerate(lines, 1)
        if line or number < len(lines)
        for finding in _check_line(lines, number, op_types)
    ]
    findings += _check_overrides(list(_parse(text)))
    findings.sort(key=lambda problem: problem.line or 0)
    return tuple(dataclasses.replace(problem, path=path) for problem in findings)


def _check_line(
    lines: list[str], number: int, op_types: Collection[str]
) -> Iterator[Problem]:
    line = lines[number - 1]

    def warn(rule: str, message: str, title: str = "", new: str = "") -> Problem:
        fix = Fix(title, splice.replace(number, 0, len(line), new)) if title else None
        return Problem("warning", message, line=number, rule=rule, fix=fix)

    if line.startswith(BOM):
        message = (
            "the byte-order mark becomes part of the op's name, so the build skips "
            "this line"
        )
        fix = Fix("Remove the byte-order mark", splice.replace(number, 0, 1, ""))
        yield Problem("warning", message, line=number, rule="bom", fix=fix)
        if not bare(line):
            return
    is_comment = bare(line).startswith(COMMENT_MARKS)
    if line.count(",") != 2:
        yield _wrong_field_count(lines, number, is_comment)
        return
    if is_comment:
        return  # skipped as the line of an unknown op, which is what was meant
    op, socs, options = line.split(",")
    fields = [[part.strip() for part in field.split(";")] for field in line.split(",")]
    if (tight := ",".join(map(";".join, fields))) != line:
        message = (
            "the build keeps spaces, so a name with one matches nothing and an "
            "option with one is passed on with it"
        )
        yield warn("spaces", message, "Remove the spaces", tight)
    if options.strip() and "" in fields[2]:
        kept = ";".join(part for part in options.split(";") if part.strip())
        message = "a stray ; passes an empty option to the compiler"
        yield warn("empty-option", message, "Remove it", f"{op},{socs},{kept}")
    name = bare(op)
    if op_types and name.upper() != _ALL_OPS and name not in op_types:
        message = f"the project has no op {name!r}, so the build skips this line"
        meant = next((t for t in op_types if t.lower() == name.lower()), "")
        title = meant and f"Change to {meant}"
        yield warn("unknown-op", message, title, line.replace(name, meant, 1))
    for soc in fields[1] if socs.strip() else ():
        if message := _soc_trouble(soc):
            full = SHORT_SOCS[soc.lower()].name if soc.lower() in SHORT_SOCS else ""
            names = ";".join(full if s.strip() == soc else s for s in socs.split(";"))
            title = full and f"Change to {full}"
            yield warn("soc-name", message, title, f"{op},{names},{options}")


def _wrong_field_count(lines: list[str], number: int, is_comment: bool) -> Problem:
    line = lines[number - 1]
    if is_comment or not line.strip():
        what = "comment" if is_comment else "blank line"
        fix = Fix(f"Delete the {what}", splice.delete(lines, [number]))
        message = f"the build aborts on a {what} in this file"
        return Problem("error", message, line=number, rule="field-count", fix=fix)
    count = line.count(",") + 1
    hint = "; an option cannot hold a comma" if count > 3 else ""
    message = (
        "the build aborts: it needs the 3 fields op,SoCs,options, and finds "
        f"{count}{hint}"
    )
    return Problem("error", message, line=number, rule="field-count")


def _soc_trouble(name: str) -> str:
    series = SHORT_SOCS.get(name.lower())
    if series and (meant := _short_name(name)) != series.short_name:
        return (
            f"here {name} is the full name of an older chip and selects {meant}; "
            f"for the newer series name one of its chips, such as {series.name}"
        )
    if series and series.name.lower() != name.lower():
        return (
            f"{name} is a short name, on which recent CANN releases abort; name a chip"
        )
    try:
        find_soc(name, full_only=True)
    except InputError as error:
        return (
            f"{error.message}. The options never apply, and recent CANN releases abort"
        )
    return ""


def _check_overrides(lines: list[_Line]) -> Iterator[Problem]:
    last_all = None
    seen: dict[tuple[str, str], int] = {}
    for line in lines:
        if line.op == _ALL_OPS:
            if last_all:
                message = (
                    f"this ALL line erases the options of line {last_all.number}, "
                    "whatever its SoCs (some CANN releases erase only the same SoC's)"
                )
                yield Problem("warning", message, line=line.number, rule="all-erased")
            last_all = line
        elif not bare(line.op).startswith(COMMENT_MARKS):
            for soc in dict.fromkeys(line.socs):
                if earlier := seen.get((line.op, soc)):
                    message = (
                        f"this replaces the options of line {earlier} for {line.op} "
                        f"on {soc or 'every SoC'}, and does not add to them"
                    )
                    yield Problem("warning", message, line=line.number, rule="replaced")
                seen[line.op, soc] = line.number
