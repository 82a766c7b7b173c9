"""An Ascend C operator's inputs, and the user's reference for its outputs."""

import functools
import itertools
import json
import re
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from opscope.ascendc.cpu import Invocation, require_room
from opscope.base import (
    Settings,
    Task,
    ToolError,
    read_text,
    resource_path,
    run_process,
    scratch_folder,
)
from opscope.golden._given_outputs import Declared, saved, with_given_outputs
from opscope.golden._records import Golden
from opscope.opinfo import snake_case
from opscope.sources import OperatorKernel
from opscope.tensors import format_shape

_SCRIPTS = ("golden.py", "gen_data.py")


def operator_golden(kernel: OperatorKernel, settings: Settings, task: Task) -> Golden:
    """The code says how and not what, so an output with no reference is left blank."""
    if not (call := kernel.call):
        return Golden("", (), (), (), (), "no reference", finished=False, is_blank=True)
    options = kernel.source.case.golden_options
    require_room(call, kernel.path)
    golden = Golden(
        call.definition.name,
        tuple(x.data(options, at) for at, x in enumerate(call.inputs)),
        tuple(
            np.broadcast_to(np.zeros((), y.dtype.numpy), y.shape) for y in call.outputs
        ),
        tuple(x.name for x in call.inputs),
        tuple(x.file or "generated" for x in call.inputs),
        "no reference",
        tuple(call.notes),
        tuple(y.name for y in call.outputs),
        attributes=call.attributes,
        is_blank=True,
    )
    declared = [
        Declared(f"{y.dtype}{format_shape(y.shape)}", y.dtype, y.shape, True)
        for y in call.outputs
    ]
    script = options.golden_script
    with scratch_folder() as scratch:
        if script and script.is_file() and "__golden__" in read_text(script):
            files = _own_golden(script, call, golden, scratch, settings, task)
            options = replace(
                options, golden_script=None, expect=files | dict(options.expect)
            )
        golden = with_given_outputs(
            golden, declared, options, kernel.path, settings, task
        )
    if script and not options.golden_script:
        golden = replace(golden, label=script.name)
    if not golden.given and (expect := suggested_reference(call)):
        flags = " ".join(f"--expect '{name}={text}'" for name, text in expect.items())
        note = f"If it computes what its name says, check it with {flags}."
        golden = replace(golden, notes=(*golden.notes, note))
    return golden


def _own_golden(
    script: Path,
    call: Invocation,
    golden: Golden,
    folder: Path,
    settings: Settings,
    task: Task,
) -> dict[str, str]:
    """The file of each output that a golden.py of the operator repositories gives."""
    files = dict(zip(call.inputs, saved(golden.inputs, folder), strict=True))
    inputs: list[Any] = []
    for port in call.definition.inputs:
        own = [files[x] for x in call.operands_of(port)]
        inputs.append(own if port.dynamic else next(iter(own), None))
    keywords = dict(call.attributes)
    for side, operands in (("input", call.inputs), ("output", call.outputs)):
        keywords[f"{side}_dtypes"] = [x.dtype.name for x in operands]
        keywords[f"{side}_ori_shapes"] = [x.shape for x in operands]
        keywords[f"{side}_formats"] = keywords[f"{side}_ori_formats"] = ["ND"] * len(
            operands
        )
    op = snake_case(call.definition.name)
    request = {
        "script": str(script.absolute()),
        "op": op,
        "inputs": inputs,
        "keywords": keywords,
    }
    outcome = run_process(
        [sys.executable, "-P", resource_path("scripts", "call_golden.py"), folder],
        stdin=json.dumps(request).encode(),
        task=task,
        timeout=settings.time_limit,
    )
    if not outcome.ok:
        raise ToolError(outcome.describe_failure(), script)
    found = ((y.name, folder / f"output_{at}.npy") for at, y in enumerate(call.outputs))
    return {name: str(file) for name, file in found if file.exists()}


def own_goldens(folder: Path) -> tuple[Path, ...]:
    """The scripts that an operator's authors keep beside it to make its reference."""
    patterns = ("*/" * depth + name for depth in range(5) for name in _SCRIPTS)
    return tuple(itertools.islice(itertools.chain(*map(folder.glob, patterns)), 8))


@functools.cache
def _built_in() -> dict[str, Any]:
    table = tomllib.loads(read_text(resource_path("ascendc", "references.toml")))
    return {
        name.lower(): text for kind in table.values() for name, text in kind.items()
    }


def _names(op: str) -> tuple[str, str]:
    return op.lower(), re.sub(r"(Custom|Example|V\d)$", "", op).lower()


def suggested_reference(call: Invocation) -> dict[str, str]:
    """An expression for each output, if a built-in op has this name and inputs."""
    known = (_built_in().get(name) for name in _names(call.definition.name))
    found = next(filter(None, known), ())
    texts: Sequence[str] = [found] if isinstance(found, str) else found
    inputs = [x.name for x in call.inputs]
    uses = [any(f"{{{at}}}" in text for text in texts) for at in range(len(inputs) + 1)]
    # Which axes it reduces may follow from a shape that the user did not choose.
    is_open = call.guessed and len(inputs) > 1 and any("(-1" in text for text in texts)
    if is_open or uses != [True] * len(inputs) + [False]:
        return {}
    try:
        pairs = zip(call.outputs, texts, strict=False)
        return {
            y.name: text.format(*inputs, **{n: n for n in call.attributes})
            for y, text in pairs
        }
    except (KeyError, IndexError):  # it has other attributes, so it is another op
        return {}
