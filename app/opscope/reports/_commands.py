"""The command line that gives a result again, wherever the result was made."""

import dataclasses
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from opscope.case import Criteria, ReadOptions
from opscope.check import CheckResult


def command_line(*words: str | Path) -> str:
    return shlex.join(["opscope", *map(str, words)])


def compare_command(
    golden: str | Path, actual: str | Path, criteria: Criteria, options: ReadOptions
) -> str:
    paths = map(_absolute, (golden, actual))
    return command_line("compare", *paths, *_flags(options), *_flags(criteria))


def check_command(result: CheckResult) -> str:
    request = result.request
    compiling, golden, launch = (
        request.compile_options,
        request.golden_options,
        request.launch,
    )
    words = ["check", _absolute(request.source), *_flag("device", result.device)]
    words += _flag("all-stages", request.all_stages)
    words += _flag("repeat", request.repeat if request.repeat > 1 else None)
    if result.device != "iree" or request.all_stages:
        words += _flag("pipeline", compiling.pipeline)
        words += (
            *_flag("soc", compiling.soc),
            *_flag("block-dim", compiling.block_dim),
        )
        words += _flag("flag", shlex.join(compiling.flags))
    words += _flag("timeout", compiling.timeout)
    words += (*_flag("entry", golden.entry), *_flag("seed", golden.seed))
    words += (word for size in golden.dims for word in _flag("dim", size))
    for name in golden.distributions:
        words += _flag("distribution", name or "auto")
    words += _flag("float64", golden.float64)
    words += _flag(
        "golden-script", golden.golden_script and _absolute(golden.golden_script)
    )
    words += _flag("grid", launch.grid if launch.programs > 1 else None)
    for name, values in (("scalar", launch.scalars), ("buffer", launch.buffers)):
        words += (w for at, v in values.items() for w in _flag(name, f"{at}={v}"))
    words += _flags(request.criteria)
    if any(golden.inputs):
        words += (
            "--inputs",
            *(_absolute(spec) if spec else "-" for spec in golden.inputs),
        )
    return command_line(*words)


def _absolute(spec: str | Path) -> str:
    return os.path.abspath(spec)  # noqa: PTH100 (this also tidies "..")


def _flags(record: Criteria | ReadOptions) -> Iterator[str]:
    """These records' fields are named like their options."""
    for field in dataclasses.fields(record):
        if (value := getattr(record, field.name)) != field.default:
            yield from _flag(field.name.replace("_", "-"), value)


def _flag(name: str, value: object) -> list[str]:
    if value is None or value is False or value == "":
        return []
    if value is True:
        return [f"--{name}"]
    text = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]
