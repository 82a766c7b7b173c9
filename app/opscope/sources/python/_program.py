"""What kind of program a Python file is. Its text tells, so nothing is run for that."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from opscope.base import InputError, Settings, Task
from opscope.case import Case
from opscope.sources._kernel import Kernel
from opscope.sources.python._export import export_module

ProgramKind = Literal["script", "tests", "function", "model", "export"]

_TEST_FILES = ("test_*.py", "*_test.py")
_TEST = re.compile("test|Test")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MAX_BYTES = 16 << 20
# A script makes its own launches, so these choices would go unheard.
_NOT_FOR_SCRIPTS = "inputs tensors dims distributions grid scalars buffers as_is repeat"


@dataclass(frozen=True, eq=False, kw_only=True)
class ScriptKernel(Kernel):
    """A program whose kernels are known only as it launches them."""

    kind: ProgramKind

    @property
    def takes_buffers(self) -> bool:
        return True


def is_python(case: Case) -> bool:
    path = case.source
    if case.golden or not path.is_dir():
        return not case.golden and path.suffix.lower() == ".py"
    return any(any(path.glob(pattern)) for pattern in _TEST_FILES)


def program_kind(case: Case) -> ProgramKind:
    """A "model" has kernels of its own; one without is for "export"."""
    path, entry = case.source, case.golden_options.entry
    if path.is_dir():
        return "tests"
    body = _parsed(path, case.text).body
    nodes = [node for statement in body for node in ast.walk(statement)]
    defined = {node.name for node in body if isinstance(node, _DEFINITIONS)}
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    bound = {alias.asname or alias.name for node in imports for alias in node.names}
    top = [s for s in body if not isinstance(s, _DEFINITIONS)]
    used = {n.id for s in top for n in ast.walk(s) if isinstance(n, ast.Name)}
    tests = set(filter(_TEST.match, defined))
    if entry and re.split(r"::|\[", entry)[0] in tests:
        return "tests"
    if entry and entry not in defined | bound | used:
        known = ", ".join(sorted(defined)) or "nothing"
        raise InputError(f"has no {entry}; it defines {known}", path)
    has_model = "get_inputs" in defined | bound and (
        entry or "Model" in defined | bound
    )
    if has_model and not case.operator_options.attributes:
        if not any("triton" in ast.unparse(node) for node in imports):
            return "export"
        if entry or not (tests or "__name__" in used):
            return "model"
    if entry:
        return "function"
    is_named_so = any(map(path.match, _TEST_FILES))
    runs_itself = "__name__" in used or used & tests
    return "tests" if tests and (is_named_so or not runs_itself) else "script"


def _parsed(path: Path, text: str | None) -> ast.Module:
    try:
        if text is None and path.stat().st_size > _MAX_BYTES:
            raise InputError(f"is larger than the limit of {_MAX_BYTES:,} bytes", path)
        return ast.parse(path.read_bytes() if text is None else text)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])  # the user's Python may be newer, and will say


def read_python(case: Case, settings: Settings, task: Task) -> Kernel:
    kind = program_kind(case)
    if kind == "export":
        return export_module(case, settings, task)
    case.refuse(_NOT_FOR_SCRIPTS.split(), "a script, which makes its own launches")
    if kind != "function":
        case.refuse(
            ["attributes"], "this script; name its function, as in FILE.py:NAME"
        )
    if case.compile_options.pipeline not in ("", "ascend"):
        case.refuse(["pipeline"], "a script, whose kernels are for the Ascend compiler")
    return ScriptKernel("", case.source, case.compile_options, kind=kind)
