"""The keys that a template's groups give for one variant and determinism mode."""

import itertools
import math
from collections.abc import Iterator, Sequence

from opscope.ascendc.keys._template import (
    INPUT_BIAS,
    MAX_KEYS,
    OUTPUT_BIAS,
    Rejected,
    Selection,
    Template,
    TemplateField,
)
from opscope.base import InputError, Task
from opscope.opinfo import Tensor, tensor_defines
from opscope.socs import DATA_TYPES, FORMATS


def template_keys(
    template: Template,
    tensors: Sequence[Tensor] | None,
    deterministic: bool,
    task: Task,
) -> tuple[list[tuple[Selection, dict[int, tuple[int, ...]]]], dict[int, str]]:
    """The groups that are built with their keys, and by index why others are not."""
    sizes = [math.prod(map(len, group.values)) for group in template.selections]
    if sum(sizes) > MAX_KEYS:
        largest = template.selections[sizes.index(max(sizes))]
        raise InputError(
            f"key explosion: the groups select {sum(sizes):,} keys, {max(sizes):,} of "
            f"them here; the limit is {MAX_KEYS:,}",
            *largest.place,
        )
    groups = [_keys_of(template, group, task) for group in template.selections]
    _check_overlap(template, groups)
    dropped = dict(_other_variants(template, tensors)) if tensors is not None else {}
    left = [(i, g) for i, g in enumerate(template.selections) if i not in dropped]
    modes = {group.deterministic for _, group in left}
    if True in modes and deterministic in modes:
        state = "on" if deterministic else "off"
        for index, group in left:
            if group.deterministic != deterministic:
                dropped[index] = f"it is left out while deterministic mode is {state}"
    pairs = enumerate(zip(template.selections, groups, strict=True))
    return [pair for i, pair in pairs if i not in dropped], dropped


def _keys_of(
    template: Template, group: Selection, task: Task
) -> dict[int, tuple[int, ...]]:
    task.check()
    pairs = list(zip(template.fields, group.values, strict=True))
    choices = itertools.product(*group.values)
    if any(field.codes[v] >> field.bits for field, values in pairs for v in values):
        return {template.encode(values): values for values in choices}
    codes = [
        [field.codes[v] << field.offset for v in values] for field, values in pairs
    ]
    return dict(zip(map(sum, itertools.product(*codes)), choices, strict=True))


def _check_overlap(
    template: Template, groups: list[dict[int, tuple[int, ...]]]
) -> None:
    owners: dict[int, Selection] = {}
    for selection, keys in zip(template.selections, groups, strict=True):
        if shared := [key for key in keys if key in owners]:
            values = zip(template.fields, keys[shared[0]], strict=True)
            named = ", ".join(f"{field.name}={field.label(v)}" for field, v in values)
            raise Rejected(
                selection.place,
                "template-overlap",
                f"this group and the one at {owners[shared[0]].place} both select "
                f"key {shared[0]} ({named})",
            )
        owners |= dict.fromkeys(keys, selection)


def _other_variants(
    template: Template, tensors: Sequence[Tensor]
) -> Iterator[tuple[int, str]]:
    """CANN keeps or drops a group whole, by the first value of each bound field."""
    for kind in ("DATATYPE", "DATAFORMAT"):
        bound = [
            (column, field)
            for column, field in enumerate(template.fields)
            if field.kind == kind and field.binding is not None
        ]
        # It lists the inputs' values before the outputs', whatever the fields' order.
        ordered = sorted((f for _, f in bound), key=_binds_output)
        wanted = [_bound_value(field, tensors) for field in ordered]
        for index, group in enumerate(template.selections):
            for (column, field), (tensor, value) in zip(bound, wanted, strict=True):
                if (first := group.values[column][0]) != value:
                    held = tensor.dtype if kind == "DATATYPE" else tensor.format
                    yield (
                        index,
                        f"it is for {field.name} = {field.label(first)}, but "
                        f"{tensor.name} is {held} in this variant",
                    )


def _binds_output(field: TemplateField) -> bool:
    return (field.binding or 0) >= OUTPUT_BIAS


def _bound_value(
    field: TemplateField, tensors: Sequence[Tensor]
) -> tuple[Tensor, int | None]:
    side = [tensor for tensor in tensors if tensor.is_output == _binds_output(field)]
    index = (field.binding or 0) % INPUT_BIAS
    if index >= len(side):
        role = "output" if _binds_output(field) else "input"
        message = f"{field.name} is bound to {role} {index}, but there are {len(side)}"
        raise Rejected(field.place, "template-binding", message)
    numbers = DATA_TYPES if field.kind == "DATATYPE" else FORMATS
    names = tensor_defines([side[index]]).values()
    return side[index], next((numbers[name] for name in names if name in numbers), None)
