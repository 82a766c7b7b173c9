"""Opens the files that declare ops: an op .ini, or C++ with an OpDef."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opscope.base import InputError, Problem, Task, read_text
from opscope.cpp import read_source
from opscope.opinfo._compile_options import OPTIONS_FILE, lint_options
from opscope.opinfo.ini import (
    IniDocument,
    IniSection,
    Op,
    ops_info_json,
    read_op,
    socs_of,
)
from opscope.opinfo.lint import lint
from opscope.opinfo.opdef import GeneratedInis, generate_ini
from opscope.socs import DEFAULT_SOC, SHORT_SOCS, Soc, find_soc

MAX_INI_BYTES = 16 << 20
MAX_SOURCE_BYTES = 4 << 20

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".h", ".hpp")
_COMMENT = re.compile(r"//.*|/\*[\s\S]*?(?:\*/|\Z)")
_ADDED = re.compile(r"^[ \t]*OP_ADD\s*\(\s*(\w+)", re.MULTILINE)
_OP_CLASS = re.compile(r"\bclass\s+(\w+)\s*:\s*public\s+(?:ops::)?OpDef\b")
_CPU_ONLY = re.compile(r"\b(AICPU|HostCPU)\(")
_SECTION = re.compile(r"^\[(\w+)\]", re.MULTILINE)
_OPDEF = re.compile(r"\bOP_ADD\s*\(|:\s*public\s+(?:ops::)?OpDef\b")
_OP_KEY = re.compile(
    r"^\s*(?:(?:in|out)put[0-9]+\.(?:name|dtype|paramType)|opInfo\.\w+|opFile\.value)\b",
    re.MULTILINE,
)


@dataclass(frozen=True)
class OpFile:
    """`sections` holds each op's .ini lines, which for an OpDef are generated."""

    path: Path
    ops: tuple[Op, ...]
    problems: tuple[Problem, ...]
    sections: tuple[IniSection, ...]
    generated: GeneratedInis | None = None

    def for_soc(self, soc: Soc | None) -> "OpFile":
        """With an OpDef's config for that SoC, where it has one."""
        if soc and self.generated and len(self.generated.files) > 1:
            return _from_opdef(self.generated, self.path, soc)
        return self

    def ops_info_json(self) -> bytes:
        return ops_info_json(self.sections)


def is_cpp(path: Path) -> bool:
    return path.suffix.lower() in _CPP_SUFFIXES


def is_options_file(path: Path) -> bool:
    return path.name.lower().endswith(OPTIONS_FILE)


def declares_ops(path: Path) -> bool:
    """Whether a file looks like an op .ini or has an OpDef."""
    head = _head(path)
    if is_cpp(path):
        return ("OP_ADD" in head or "OpDef" in head) and bool(_OPDEF.search(head))
    return bool(_OP_KEY.search(head))


def declared_types(path: Path, *, aicpu: bool = False) -> list[str]:
    """The op types that a description names, at a glance: nothing is evaluated."""
    head = _head(path)
    if not is_cpp(path):
        return [] if "opInfo." in head else _SECTION.findall(head)
    head = _COMMENT.sub("", head)
    if not aicpu and "AICore(" not in head and _CPU_ONLY.search(head):
        return []
    return _ADDED.findall(head) or _OP_CLASS.findall(head)


def _head(path: Path) -> str:
    if not (is_cpp(path) or path.suffix.lower() == ".ini") or not path.is_file():
        return ""
    try:
        with path.open("rb") as file:
            # Without its zero bytes UTF-16 is recognised too, and then refused by name.
            head = file.read(MAX_SOURCE_BYTES).replace(b"\0", b"")
    except OSError:
        return ""
    return head.decode("utf-8-sig", "replace")


def read_ops(
    path: Path,
    *,
    soc: Soc | None = None,
    task: Task | None = None,
    edited: str | None = None,
) -> OpFile:
    """Of an OpDef's configs, that for `soc` is used if there is one, else the usual.

    `edited` is an OpDef's text as it stands in an editor.
    """
    task = task or Task()
    if is_cpp(path):
        text = read_source(path, MAX_SOURCE_BYTES) if edited is None else edited
        return _from_opdef(generate_ini(text, path, task=task), path, soc)
    text = read_text(path, max_bytes=MAX_INI_BYTES, verbatim=True)
    if is_options_file(path):
        return OpFile(path, (), lint_text(text, path, task=task), ())
    document = _op_document(text, path)
    socs = socs_of(path)
    ops = tuple(read_op(section, socs) for section in document.sections)
    return OpFile(path, ops, lint(document, path, task), tuple(document.sections))


def lint_text(text: str, path: Path, *, task: Task) -> tuple[Problem, ...]:
    """The problems of an op .ini or an options file as it stands in an editor."""
    if is_options_file(path):
        return lint_options(text, path, op_types_beside(path))
    document = IniDocument(text)
    return () if document.is_foreign else lint(document, path, task)


def op_types_beside(path: Path) -> tuple[str, ...]:
    """The ops of the .ini files in the same folder."""
    names = []
    for sibling in filter(declares_ops, sorted(path.parent.glob("*.ini"))):
        with contextlib.suppress(InputError):
            document = IniDocument(read_text(sibling, max_bytes=MAX_INI_BYTES))
            names += [section.name for section in document.sections]
    return tuple(dict.fromkeys(names))


def _op_document(text: str, path: Path) -> IniDocument:
    if "\0" in text:
        raise InputError("not UTF-8 text (it has zero bytes); save it as UTF-8", path)
    document = IniDocument(text)
    if not document.describes_ops:
        raise InputError(
            "not an op .ini: it has no key such as input0.name or opInfo.engine", path
        )
    return document


def _from_opdef(generated: GeneratedInis, path: Path, soc: Soc | None) -> OpFile:
    configs: dict[str, dict[str, IniSection]] = {}
    for target, ini in generated.files.items():
        for section in IniDocument(ini.text).sections:
            configs.setdefault(section.name, {})[target] = section
    ops, sections = [], []
    for by_target in configs.values():
        targets = {short_soc_name(target): target for target in by_target}
        socs = tuple(filter(None, targets))
        wanted = soc.short_name if soc and soc.short_name in socs else usual_soc(socs)
        target = targets[wanted] if socs else next(iter(by_target))
        op = read_op(by_target[target], socs)
        ops.append(_relocated(op, generated.files[target].source_lines))
        sections.append(by_target[target])
    return OpFile(path, tuple(ops), generated.problems, tuple(sections), generated)


def usual_soc(declared: Sequence[str]) -> str:
    """Which of an op's SoCs every command means when the user names none."""
    newest = (name for name, soc in SHORT_SOCS.items() if soc.apt_kernels)
    liked = (DEFAULT_SOC.short_name, next(newest), *declared)
    return next((name for name in liked if name in declared), "")


def short_soc_name(target: str) -> str:
    """Empty for a name that is not known."""
    with contextlib.suppress(InputError):
        return find_soc(target).short_name
    return ""


def _relocated(op: Op, lines: tuple[int, ...]) -> Op:
    inputs, outputs = (
        tuple(replace(port, line=lines[port.line - 1]) for port in ports)
        for ports in (op.inputs, op.outputs)
    )
    return replace(op, line=lines[op.line - 1], inputs=inputs, outputs=outputs)
