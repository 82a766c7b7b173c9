"""Plants faults in the stages of a real compile, and writes them as a dump log."""

import re

from opscope.base import Settings, Task, resource_path
from opscope.pipeline import load_run


def replacing(pattern, replacement, count=0):
    def edit(text):
        edited, found = re.subn(pattern, replacement, text, count=count)
        assert found, f"nothing matches {pattern}"
        return edited

    return edit


def without_flags(source, target, ops="set|wait"):
    flag = rf"\[<PIPE_{source}>, <PIPE_{target}>"
    return replacing(rf" *hivm\.hir\.({ops})_flag{flag}.*\n", "")


def first_change(run, pass_name):
    return next(s for s in run.stages if s.changed and s.pass_name == pass_name)


def _dump(stage, named, body):
    scope = (
        f"'func.func' operation: @{named.function}"
        if named.function
        else "'builtin.module' operation"
    )
    when = "After" if stage.pass_name else "Before"
    header = f"IR Dump {when} {named.title} ({named.pass_name}) ({scope})"
    return f"// -----// {header} //----- //\n{body.rstrip()}\n\n"


def planted_log(run, pass_name, edit, keep=None):
    """The changed stages, edited from the first change of that pass onward.

    With `keep`, only the input and that many stages on each side of the fault.
    """
    stages = [s for s in run.stages if s.changed and s.label != "convert-hivm-to-std"]
    start = first_change(run, pass_name)
    if keep:
        at = stages.index(start)
        stages = [stages[0], *stages[max(at - keep, 1) : at + keep + 1]]
    parts = []
    for stage in stages:
        text = run.text(stage.index)
        body = edit(text) if stage.index >= start.index else text
        parts.append(_dump(stage, stage if stage.pass_name else stages[1], body))
    return "".join(parts)


def write_example():
    """Makes the gallery's log again: python -m tests.simulate.planting"""
    source = resource_path("examples", "planted_miscompile", "scale_shift.mlir")
    run = load_run(source, settings=Settings(), task=Task())
    log = planted_log(run, "hivm-flatten-ops", replacing(r"\+ 203,", "+ 200,"))
    end = first_change(run, "convert-hivm-to-std")  # without which it is cut short
    log += _dump(end, end, replacing(r"\+ 203,", "+ 200,")(run.text(end.index)))
    note = "// PLANTED: from hivm-flatten-ops on, the row count 203 was made 200.\n"
    log = re.sub(r'"[^"]*source\.mlir"', f'"{source.name}"', log)
    source.with_name("planted.log").write_text(note + log, "utf-8")


if __name__ == "__main__":
    write_example()
