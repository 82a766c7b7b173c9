"""An operator's OpDef, shape inference and tiling function, built and run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc.cpu._compiler import Toolkit, in_parallel, toolkit_for
from opscope.ascendc.cpu._definition import Definition, struct_layout
from opscope.ascendc.cpu._generated import defines
from opscope.ascendc.cpu._host_files import (
    HOST_FOLDER,
    companions,
    host_files,
    host_search,
    registering,
)
from opscope.ascendc.cpu._mirror import mirror
from opscope.ascendc.cpu._platform import Platform, platform_of
from opscope.ascendc.cpu._program import Program, compile_unit, stand_ins
from opscope.ascendc.tiling._members import StructLayout
from opscope.base import (
    CompileError,
    InputError,
    OpscopeError,
    Problem,
    Settings,
    Task,
    UnsupportedError,
    cached,
    digest,
    reused,
    scratch_folder,
)


@dataclass(frozen=True)
class Reply:
    """`result` is None if the function refused, and `errors` are what it logged."""

    result: Any
    errors: tuple[Problem, ...]
    own_figures: tuple[str, ...]  # library functions whose results are not CANN's


@dataclass(frozen=True, eq=False)
class Host:
    """`unbuilt` says why files were left out, which matters only if they are needed."""

    source: KernelSource
    platform: Platform
    program: Program
    timeout: float
    unbuilt: Sequence[OpscopeError]
    definition: Definition
    structs: Mapping[str, StructLayout]  # by the operator, or by that and a key
    completed: Callable[[Task], Program]

    def step(self, name: str, request: Sequence[Any], task: Task) -> Reply:
        head = name, self.definition.name, self.source.deterministic
        words = [*head, self.platform.request(), *request]
        try:
            return _step(self.program, words, self.unbuilt, self.timeout, task)
        except _UndefinedError:
            return _step(self.completed(task), words, self.unbuilt, self.timeout, task)


class _UndefinedError(UnsupportedError):
    pass


def _step(
    program: Program,
    request: Sequence[Any],
    unbuilt: Sequence[OpscopeError],
    timeout: float,
    task: Task,
) -> Reply:
    with scratch_folder() as scratch:
        reply = program.run(request, scratch, timeout, task)
        with (scratch / "printed").open(errors="replace") as printed:
            for text in printed.readlines(1 << 16):
                task.log(text.rstrip())
    if stop := reply["stop"]:
        place = program.place(stop["frames"])
        if stop["kind"] == "undefined":
            message = "calls a function that neither its files nor Opscope define"
            raise unbuilt[0] if unbuilt else _UndefinedError(message, *place)
        words = stop["words"] or f"is still running after {timeout:g} s"
        raise CompileError(f"the host code {words}", *place)
    errors = []
    for error in reply["errors"]:
        place = Path(error["file"]), error["line"]
        path, line = place if error["line"] else program.place(error["frames"])
        errors.append(
            Problem("error", error["text"].strip(), path, line, rule="tiling")
        )
    return Reply(reply["result"], tuple(errors), tuple(reply["own_figures"]))


class _Units:
    """The files of a host, compiled. More are added as they prove to be needed."""

    def __init__(
        self, toolkit: Toolkit, source: KernelSource, timeout: float, task: Task
    ) -> None:
        self._toolkit, self._source = toolkit, source
        self._timeout, self._task = timeout, task
        self.built: dict[Path, Path | OpscopeError] = {}
        self.read: dict[Path, None] = {}

    @property
    def errors(self) -> list[OpscopeError]:
        return [each for each in self.built.values() if isinstance(each, OpscopeError)]

    def add(self, files: Sequence[Path]) -> bool:
        source, task = self._source, self._task
        unit = f'{defines(source.case.build_options.defines)}#include "0.h"\n'

        def build(file: Path) -> Path | OpscopeError:
            sources = mirror(file, host_search(file, source), source.case.unsaved)
            self.read |= dict.fromkeys(sources.texts)
            return compile_unit(self._toolkit, sources, unit, self._timeout, task)

        new = [file for file in dict.fromkeys(files) if file not in self.built]
        self.built |= zip(new, in_parallel(build, new), strict=True)
        return bool(new)

    def completed(self, task: Task) -> Program:
        """With older chips' files, which shared code may call to ask if they apply."""
        self._task = task
        while self.add(list(companions(list(self.read), self._source, older_too=True))):
            pass
        return self.link()[0]

    def link(self) -> tuple[Program, bool]:
        """Also whether all is defined. What is not may be for another chip."""
        objects = [each for each in self.built.values() if isinstance(each, Path)]
        inputs = [*map(str, objects)]
        inputs += ["-Wl,--allow-multiple-definition"] * (not self._toolkit.is_zig)

        def build(folder: Path) -> None:
            outcome = self._toolkit.link(inputs, folder, self._timeout, self._task)
            if stubs := stand_ins(outcome.stderr, objects):
                (folder / "incomplete").touch()
                (folder / "stubs.cpp").write_text(stubs)
                both = [*inputs, "stubs.cpp"]
                outcome = self._toolkit.link(both, folder, self._timeout, self._task)
            if not outcome.ok:
                said = outcome.stderr.strip().splitlines()[:1]
                raise CompileError(
                    f"cannot be linked: {''.join(said)}", self._source.folder
                )

        key = digest([self._toolkit.folder.name, *map(str, objects)])
        folder = cached(key, build, self._task)
        files = [*self.built, *self.read]
        return Program(folder, files), not (folder / "incomplete").exists()


def build_host(source: KernelSource, *, settings: Settings, task: Task) -> Host:
    timeout = source.case.compile_options.timeout or settings.time_limit
    host = reused((Host, source.entry), lambda: _built(source, timeout, settings, task))
    return replace(host, source=source, platform=platform_of(source), timeout=timeout)


def _built(
    source: KernelSource, timeout: float, settings: Settings, task: Task
) -> Host:
    platform = platform_of(source)
    if not (files := host_files(source.folder, source)):
        raise InputError(f"has no host code: no .cpp in {HOST_FOLDER}/", source.folder)
    units = _Units(toolkit_for("host", settings, task), source, timeout, task)
    task.progress(0, None, "Compiling the host code")
    units.add(files)
    # An error in the operator's own code counts even if its file is not needed.
    if own := [e for e in units.errors if isinstance(e, CompileError)]:
        raise own[0]
    while True:
        program, is_complete = units.link()
        if not is_complete and units.add(list(companions(list(units.read), source))):
            continue
        request = "describe", source.soc.short_name
        described = _step(program, request, units.errors, timeout, task).result
        definition = _chosen(described["operators"], source, units.errors)
        is_whole = definition.has_tiling and definition.infers_shape
        if is_whole or not units.add(registering(definition.name, source)):
            break
    if not definition.has_tiling:
        message = (
            f"{definition.name} has no tiling function for {source.soc.short_name}"
        )
        raise (units.errors or [InputError(message, source.folder)])[0]
    structs = {s["user"]: struct_layout(s["struct"]) for s in described["structs"]}
    built = program, timeout, units.errors, definition, structs, units.completed
    return Host(source, platform, *built)


def _chosen(
    described: Any, source: KernelSource, errors: Sequence[OpscopeError]
) -> Definition:
    definitions = msgspec.convert(described, list[Definition])
    wanted = source.case.build_options.op_type
    wanted = wanted or (source.operator.name if source.operator else "")
    named = [each for each in definitions if each.name == wanted] or definitions
    if not named:
        raise (errors or [InputError("has no OpDef with OP_ADD", source.folder)])[0]
    if len(named) > 1:
        names = ", ".join(each.name for each in named)
        raise InputError(f"has the operators {names}; choose one (--op)", source.folder)
    return named[0]
