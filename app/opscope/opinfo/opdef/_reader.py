"""From a C++ file to the .ini files that the build would generate from it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tree_sitter import Node

from opscope import cpp
from opscope.base import InputError, Problem, Task
from opscope.opinfo.ini import BOM, IniDocument, split_lines
from opscope.opinfo.lint import lint_op
from opscope.opinfo.opdef._api import AiCoreConfig, OpDef
from opscope.opinfo.opdef._expressions import TooLong
from opscope.opinfo.opdef._opbuild import Lines, Refused, aicore_lines, aicpu_lines
from opscope.opinfo.opdef._statements import OpDefInterpreter
from opscope.socs import find_soc

AICPU = "AI CPU"
NO_SOC = "any SoC"

# Findings about a list that is missing only because it could not be evaluated.
_NEED_WHOLE_OP = ("missing-list", "no-ports", "optional-columns", "repeated-column")
_PROJECT_DEPTH = 6
_SHARED_FOLDERS = (".", "inc", "include", "common", "common/inc", "common/include")


@dataclass(frozen=True)
class Ini:
    """Line i of `text`, from 0, comes from line ``source_lines[i]`` of the C++.

    The places of `problems` are in `text`.
    """

    text: str
    source_lines: tuple[int, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class GeneratedInis:
    """`files` is by short SoC name, in the source's order."""

    files: Mapping[str, Ini]
    problems: tuple[Problem, ...]


def generate_ini(source_text: str, path: Path, *, task: Task) -> GeneratedInis:
    source = _parse(source_text, path, task)
    files: dict[str, list[tuple[str, int]]] = {}
    problems: list[Problem] = []
    try:
        interpreter = OpDefInterpreter(source, path, task)
        for classes in _op_classes(interpreter.types, source, path):
            name = _op_type(classes[-1], interpreter.types, source)
            op = OpDef(interpreter.line(classes[-1]))
            interpreter.run_constructor(classes, op)
            problems += _check_registration(name, op, source, path)
            for soc, lines in _targets(name, op):
                try:
                    files[soc] = [*files.get(soc, ()), *lines]
                except Refused as error:
                    message, line = error.args
                    problems.append(Problem("error", message, path, line, rule="opdef"))
    except (TooLong, RecursionError):
        raise InputError(
            "its OpDef does not finish: it loops or nests too deeply", path
        ) from None
    except cpp.Unevaluated as error:
        raise InputError(f"its OpDef cannot be evaluated: {error}", path) from None
    if not files and not problems:
        raise InputError(
            "not an op definition: it has no class derived from OpDef", path
        )
    is_whole = not interpreter.notes
    inis = {soc: _ini(soc, lines, is_whole=is_whole) for soc, lines in files.items()}
    notes = _notes(interpreter.notes, source, path)
    problems += [*notes, *_in_source(inis, path)]
    return GeneratedInis(
        inis, tuple(sorted(dict.fromkeys(problems), key=lambda p: p.line or 0))
    )


def _parse(text: str, path: Path, task: Task) -> cpp.SyntaxTree:
    """With the project's own headers, and without CANN's."""
    roots = path.absolute().parents[:_PROJECT_DEPTH]
    search = cpp.HeaderSearch(
        path.absolute(), (), [r / f for r in roots for f in _SHARED_FOLDERS]
    )
    cache = cpp.SourceCache({path: "\n".join(split_lines(text.removeprefix(BOM)))})
    return cpp.SyntaxTree(
        cpp.Preprocessor(search, cache, None, ["__cplusplus 201703L"], task).run(path)
    )


def _ini(soc: str, lines: list[tuple[str, int]], *, is_whole: bool) -> Ini:
    body = "".join(" ".join(line.splitlines()) + "\n" for line, _ in lines)
    # Without a config, the ports may be placeholders for one that was not evaluated.
    sections = IniDocument(body).sections if is_whole or soc != NO_SOC else ()
    problems = tuple(
        problem
        for section in sections
        for problem in lint_op(section, None, from_opdef=True)
        if is_whole or problem.rule not in _NEED_WHOLE_OP
    )
    return Ini(body, tuple(number for _, number in lines), problems)


def _op_classes(
    types: Mapping[str, Node], source: cpp.SyntaxTree, path: Path
) -> Iterator[list[Node]]:
    """Each op's class, after the classes between it and OpDef."""
    bases = {
        name: cpp.base_name(clause.named_children[-1])
        for name, node in types.items()
        for clause in node.named_children
        if clause.type == "base_class_clause" and clause.named_children
    }
    for name in bases:
        chain = [name]
        while (base := bases.get(chain[0])) and base not in chain:
            chain.insert(0, base)
        is_own = source.place_of(types[name]).path == path
        is_op = _is_added(name, source) or (is_own and name not in bases.values())
        if chain[0] == "OpDef" and is_op:
            yield [types[link] for link in chain[1:]]


def _op_type(op_class: Node, types: Mapping[str, Node], source: cpp.SyntaxTree) -> str:
    """The name given to OP_ADD, which may be an alias of the class."""
    name = cpp.base_name(cpp.child(op_class, "name"))
    names = (alias for alias, kind in types.items() if cpp.base_name(kind) == name)
    return next((alias for alias in names if _is_added(alias, source)), name)


def _is_added(name: str, source: cpp.SyntaxTree) -> bool:
    return bool(re.search(rf"\bOP_ADD\s*\(\s*{re.escape(name)}\b", source.text))


def _targets(name: str, op: OpDef) -> Iterator[tuple[str, Lines]]:
    for soc, (config, _) in op.aicore.settings.items():
        yield soc, aicore_lines(name, op, config)
    if op.cpu:
        yield AICPU, aicpu_lines(name, op, op.cpu)
    elif not op.aicore.settings:
        yield NO_SOC, aicore_lines(name, op, AiCoreConfig(op.first_line, NO_SOC))


def _check_registration(
    name: str, op: OpDef, source: cpp.SyntaxTree, path: Path
) -> Iterator[Problem]:
    if not _is_added(name, source):
        message = (
            f"there is no OP_ADD({name}) here, and without one the build skips the op"
        )
        yield Problem("warning", message, path, op.first_line, rule="opdef")
    for soc, (_, line) in op.aicore.settings.items():
        try:
            short = find_soc(soc).short_name
        except InputError as error:
            yield Problem("warning", error.message, path, line, rule="soc-name")
            continue
        if soc.lower() == find_soc(soc).name.lower() != short or soc != soc.lower():
            message = (
                f"AddConfig takes the short name {short}; nothing is built for {soc}"
            )
            yield Problem("warning", message, path, line, rule="soc-name")


def _notes(
    notes: Mapping[int, str], source: cpp.SyntaxTree, path: Path
) -> Iterator[Problem]:
    for line, reason in notes.items():
        message = f"not evaluated, so the form may lack what it sets: {reason}"
        yield Problem("warning", message, path, line, rule="not-evaluated")
    unit = source.unit
    for problem in unit.problems:
        if problem.path == path:
            yield replace(problem, severity="warning", rule="not-evaluated")
    # A header may have been the first to ask for a name.
    asked = [
        (n, c.place) for c in unit.conditions for n in cpp.IDENTIFIER.findall(c.text)
    ]
    asked += ((name, found.place) for name, found in unit.undefined.items())
    lines = {n: at.line for n, at in asked if at.path == path and n in unit.undefined}
    for macro in sorted(lines.keys() - unit.macros.definitions.keys()):
        line = lines[macro]
        message = f"{macro} is taken to be undefined; the build may define it"
        yield Problem("warning", message, path, line, rule="not-evaluated")


def _in_source(inis: Mapping[str, Ini], path: Path) -> Iterator[Problem]:
    """Their problems on the C++ lines. One that only some SoCs have names them."""
    found: dict[Problem, list[str]] = {}
    for soc, ini in inis.items():
        for problem in ini.problems:
            line = ini.source_lines[(problem.line or 1) - 1]
            moved = Problem(
                problem.severity, problem.message, path, line, rule=problem.rule
            )
            found.setdefault(moved, []).append(soc)
    for problem, socs in found.items():
        names = dict.fromkeys(socs)
        prefix = f"on {', '.join(names)}: " if len(names) < len(inis) else ""
        yield replace(problem, message=prefix + problem.message)
