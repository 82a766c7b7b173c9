"""What an operator's description demands of its kernel: SoC, file, entry, arguments."""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from opscope.ascendc._cmake import cmake_entry
from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc._operator import Operator, kernel_sources
from opscope.ascendc.keys import Absence, EntryFunction, KeySet
from opscope.base import Problem
from opscope.cpp import SourceLine, read_source
from opscope.opinfo import Op, snake_case


def hold_to_description(kernel: KernelSource, keyset: KeySet) -> KeySet:
    if not (operator := kernel.operator) or not (op := operator.op):
        return keyset
    declared = SourceLine(operator.description, op.line)
    if not kernel.is_declared:
        return _undeclared(kernel, operator, keyset, declared)
    problems = [*operator.problems, *_file_problems(kernel, op, declared)]
    for entry in keyset.entries:
        if entry.name == op.kernel_function and not keyset.direct_launch:
            problems += _argument_problems(entry, op)
    if kernel.variant and not kernel.variant.prebuilt:
        listed = (p.path for p in operator.problems if p.rule == "binary-missing")
        place = SourceLine(next(filter(None, listed), declared.path), 1)
        absence = Absence(f"{place.path.name} lists no binary for this variant", place)
        keyset = dataclasses.replace(keyset, keys=(), unbuilt=absence)
    return dataclasses.replace(keyset, problems=(*keyset.problems, *problems))


def _undeclared(
    kernel: KernelSource, operator: Operator, keyset: KeySet, place: SourceLine
) -> KeySet:
    reason = (
        f"{operator.name} is not declared for {kernel.soc.short_name}, so nothing is "
        f"built there; its OpDef has AddConfig for {', '.join(operator.socs)}"
    )
    return dataclasses.replace(
        keyset,
        keys=(),
        unbuilt=Absence(reason, place),
        problems=(*kernel.doubts, place.problem("error", "undeclared-soc", reason)),
    )


def _file_problems(
    kernel: KernelSource, op: Op, declared: SourceLine
) -> Iterator[Problem]:
    # The build keeps a run of capitals together, and the runtime parts each of them.
    # It also tries an opFile that it is told of.
    sought = re.sub(r"(?<=[^\d])(?=[A-Z])", "_", op.name).lower()
    is_parted = re.search("[A-Z]{2}", op.name) and op.kernel_file == snake_case(op.name)
    if (
        is_parted
        and op.kernel_file != re.sub(r"(?<=.)(?=[A-Z])", "_", op.name).lower()
        and "opFile.value" not in read_source(declared.path)
    ):
        yield declared.problem(
            "warning",
            "runtime-name",
            f"the kernel's file and entry are {op.kernel_file}, but the runtime "
            f"derives {sought} from {op.name} and looks for {sought}.json; rename "
            "both, and say so in opFile.value and opInterface.value",
        )
    names = {op.kernel_file, snake_case(op.name), op.settings.get("kernelSrc.value")}
    if (
        kernel.case.source.is_dir()
        and names.isdisjoint(file.stem for file in kernel_sources(kernel.folder))
        and kernel.entry != cmake_entry(kernel.folder, op.name, kernel.soc)
    ):
        yield SourceLine(kernel.entry, 1).problem(
            "error",
            "file-name",
            f"the build looks for {op.kernel_file}.cpp as the kernel of {op.name}, "
            f"and this is {kernel.entry.name}",
        )


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _plain(parameter: str) -> str:
    """Without what people add to say that it is an address."""
    return re.sub(r"^gm|(gm|addr|ptr)$", "", _folded(parameter)) or parameter


def _argument_problems(entry: EntryFunction, op: Op) -> Iterator[Problem]:
    """The generated wrapper passes the addresses by position alone."""
    ports = [port.name for port in op.ports]
    shapes = ["output shapes"] * any(p.shape_depends_on_compute for p in op.outputs)
    passed = [*ports, *shapes, "workspace", "tiling"]
    taken = entry.parameters
    if not len(taken) - entry.defaults <= len(passed) <= len(taken):
        message = (
            f"{entry.name} takes {len(taken)} arguments, but the build passes "
            f"{len(passed)} ({', '.join(passed)}){_odd_ones(taken, passed, op)}"
        )
        yield entry.place.problem("error", "entry-arguments", message)
        return
    own, names = [_plain(name) for name in passed], [_plain(name) for name in taken]
    moved = [
        index
        for index, (name, wanted) in enumerate(zip(names, own, strict=False))
        # An output may bear an input's name, and then the kernel must rename one.
        if name != wanted and own.count(name) == 1 and own.count(wanted) == 1
    ]
    if len(moved) > 1:
        got = ", ".join(f"{taken[index]} gets {passed[index]}" for index in moved[:4])
        message = (
            f"{entry.name} takes its arguments in another order than {op.name}: {got}"
        )
        is_swap = {names[index] for index in moved} == {own[index] for index in moved}
        yield entry.place.problem(
            "error" if is_swap else "warning", "entry-order", message
        )


def _odd_ones(taken: Sequence[str], passed: Sequence[str], op: Op) -> str:
    """Named only where the names alone account for the difference."""
    extra = [name for name in taken if _plain(name) not in map(_plain, passed)]
    lacking = [name for name in passed if _plain(name) not in map(_plain, taken)]
    if extra and not lacking:
        odd = f"{op.name} does not declare {', '.join(extra)}"
    elif lacking and not extra:
        odd = f"the kernel lacks {', '.join(lacking)}"
    else:
        return ""
    return f": {odd}, so every later pointer is the wrong one"
