"""The parts of the report of ``opscope keys``, each as JSON fields and as text."""

import dataclasses
import json
import shlex
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from opscope import ascendc
from opscope.ascendc import KeySet, TilingKey

_MAX_LINES = 200


class ReportPart(NamedTuple):
    fields: dict[str, Any]
    lines: list[str]


def _table(rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned, and without the columns that only the first row fills."""
    texts = [["" if cell is None else str(cell) for cell in row] for row in rows]
    columns = [column for column in zip(*texts, strict=True) if any(column[1:])]
    padded = [
        [cell.ljust(max(map(len, column))) for cell in column] for column in columns
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def summary(report: ascendc.KernelReport) -> ReportPart:
    keyset, kernel = report.keyset, report.kernel
    variant = kernel.variant.label if kernel and kernel.variant else None
    count = f"{len(keyset.keys):,} key{'s' * (len(keyset.keys) != 1)}"
    where = (
        "" if report.product and not report.product.soc else f" on {report.soc.name}"
    )
    lines = [f"{report.path.name}{where}: {count}, from {report.read_by}"]
    lines += [f"Variant: {variant}"] * bool(variant)
    if keyset.direct_launch:
        lines.append("A direct-launch (<<<>>>) source, with these entry functions:")
        lines += (
            f"  {entry.name} ({entry.kind.name if entry.kind else 'no declared type'})"
            for entry in keyset.entries
        )
    if missing := [found.name for found in keyset.missing_includes]:
        lines.append(f"Includes not found: {', '.join(missing)}")
    if undefined := [found.name for found in keyset.undefined_names]:
        lines.append(f"Undefined names in conditions: {', '.join(undefined)}")
    fields = {
        "file": report.path,
        "soc": report.soc.name if where else None,
        "variant": variant,
        "read_by": report.read_by,
        "rejected": keyset.rejected,
        "direct_launch": keyset.direct_launch,
        "entries": [
            {
                "name": e.name,
                "kernel_type": e.kind and e.kind.name,
                "line": e.place.line,
            }
            for e in keyset.entries
        ],
        "unresolved_includes": missing,
        "undefined_names": undefined,
    }
    return ReportPart(fields, lines)


def _key_json(keyset: KeySet, key: TilingKey) -> dict[str, Any]:
    typing = key.typing
    fields: dict[str, Any] = {
        "key": str(key.value),
        "kernel_type": typing.declared and typing.declared.name,
        "tiling_struct": key.tiling_struct,
    }
    if keyset.template:
        fields["fields"] = keyset.fields_of(key)
    if key.leader is not None:
        fields["leader"] = str(key.leader)
    if not typing.declared:
        fields["estimated_kernel_type"] = typing.kind and typing.kind.name
    if key.deterministic is not None:
        fields["deterministic"] = key.deterministic
    fields["type_origin"] = typing.origin
    if key.place:
        fields |= {"file": str(key.place.path), "line": key.place.line}
    return fields


def keys(keyset: KeySet, *, brief: bool) -> ReportPart:
    shown = () if brief else keyset.keys[:_MAX_LINES]
    header = (
        "Key",
        "Kernel type",
        "Tiling struct",
        "Deterministic",
        "Built with",
        "Fields",
        "Source",
    )
    rows = [
        (
            key.value,
            key.typing.label,
            key.tiling_struct,
            key.deterministic,
            key.leader,
            keyset.describe_fields(key),
            key.place,
        )
        for key in shown
    ]
    lines = _table([header, *rows])
    if shown and (more := len(keyset.keys) - len(shown)):
        lines.append(f"... and {more:,} more; --json lists all")
    estimates = (key.typing for key in shown if not key.typing.declared)
    if estimate := next(estimates, None):
        lines.append(f"Estimated from: {'; '.join(estimate.evidence)}")
    return ReportPart({"keys": [_key_json(keyset, key) for key in keyset.keys]}, lines)


def explanation(found: ascendc.KeyExplanation) -> ReportPart:
    key = found.key
    place = f" ({found.place})" if found.place else ""
    verdict = (
        f"is built, as {key.typing.label}" if key else f"is not built: {found.reason}"
    )
    lines = [f"Key {found.value} ({found.value:#x}) {verdict}{place}"]
    rows = [(f.field.name, f.field.bit_range, f.code, f.label) for f in found.fields]
    lines += _table([("Field", "Bits", "Stored", "Value"), *rows])
    lines += (f"Near: {near.key.value} ({near.difference})" for near in found.nearest)
    fields = {
        "key": str(found.value),
        "built": bool(key),
        "kernel_type": key and key.typing.declared and key.typing.declared.name,
        "fields": {f.field.name: f.value for f in found.fields},
        "reason": found.reason or None,
        "nearest": [str(near.key.value) for near in found.nearest],
    }
    return ReportPart({"decoded": fields}, lines)


def search(found: ascendc.KernelSource | None) -> ReportPart:
    if not found:
        return ReportPart({"built_in": None}, ["No variant or SoC builds it"])
    number = found.case.build_options.variant
    variant = f", variant {number} ({found.variant.label})" if found.variant else ""
    fields = {"soc": found.soc.name, "variant": number}
    return ReportPart(
        {"built_in": fields}, [f"It is built on {found.soc.name}{variant}"]
    )


def super_kernel(checked: ascendc.SuperKernelCheck) -> ReportPart:
    lines = [f"{name} = {value}" for name, value in checked.options.items()]
    lines += (
        f"{m.option}: {m.pattern} matches {', '.join(m.matches[:8]) or 'nothing here'}"
        for m in checked.dcci
    )
    dcci = [dataclasses.asdict(match) for match in checked.dcci]
    return ReportPart(
        {"super_kernel": {"options": checked.options, "dcci": dcci}}, lines
    )


def structs(found: ascendc.TilingStructs) -> ReportPart:
    described: list[dict[str, Any]] = []
    lines = []
    for name, layout in found.layouts.items():
        if not layout:
            described.append({"name": name, "size": None, "members": []})
            lines.append(f"{name}: its definition was not found")
            continue
        members = [
            {
                "name": member.name,
                "type": member.type_name,
                "count": member.count,
                "offset": member.offset,
                "size": member.size,
                "padding_before": member.padding_before or None,
            }
            for member in layout.members
        ]
        described.append({"name": name, "size": layout.size, "members": members})
        lines.append(layout.summary)
        header = ("Member", "Type", "Count", "Offset", "Size", "Padding before")
        lines += (
            f"  {row}" for row in _table([header, *(list(m.values()) for m in members)])
        )
    return ReportPart({"structs": described}, lines or ["No tiling struct was found"])


def tiling_data(layout: ascendc.StructLayout, data: ascendc.TilingData) -> ReportPart:
    values = {value.name: value.value for value in data.values}
    lines = [
        f"Tiling data as {layout.name}",
        *(f"  {n} = {v}" for n, v in values.items()),
    ]
    fields = {"struct": layout.name, "values": values, "note": data.note or None}
    return ReportPart(
        {"tiling_data": fields}, lines + [f"Note: {data.note}"] * bool(data.note)
    )


def socs(table: ascendc.SocTable) -> ReportPart:
    rows = [(key, *types) for key, types in table.rows[:_MAX_LINES]]
    lines = _table([("Key", *table.socs), *rows])
    lines += (f"{soc} rejects it: {why}" for soc, why in table.errors.items())
    fields = {
        soc: {
            "keys": {
                str(key): types[index]
                for key, types in table.rows
                if types[index] != table.NOT_BUILT
            },
            "error": table.errors.get(soc),
        }
        for index, soc in enumerate(table.socs)
    }
    return ReportPart({"socs": fields}, lines)


def products(checked: Sequence[ascendc.CheckedProduct]) -> ReportPart:
    described, lines = [], []
    for item in checked:
        built = item.product.object if item.product else None
        entries = built.entries if built else ()
        values = (
            [str(key.value) for key in item.product.keyset.keys] if item.product else []
        )
        described.append(
            {
                "file": item.path,
                "keys": values,
                "verdict": item.verdict,
                "entries": [dataclasses.asdict(entry) for entry in entries],
            }
        )
        lines.append(f"{item.path.name}: {item.verdict}")
        for entry in entries[:_MAX_LINES] if len(checked) == 1 else ():
            records = "".join(
                f"; {record.name}: {record.value}" for record in entry.records
            )
            lines.append(f"  {entry.symbol}: {entry.code_bytes:,} bytes{records}")
            if entry.arguments:
                lines.append(f"    ({', '.join(a.role for a in entry.arguments)})")
    return ReportPart({"products": described}, lines or ["No built product was found"])


def plan(
    build: ascendc.BuildPlan, found: ascendc.TilingStructs, only: int | None
) -> ReportPart:
    steps = list(build.steps())
    links = build.link_commands([step.output for step in steps])
    if only is not None and (key := build.keyset.find(only)):
        steps = build.steps_of(key)
    expected = ascendc.expected_json(build, found)
    lines = [
        ascendc.PLAN_CAVEAT,
        f"Wrapper parameters: {', '.join(build.wrapper_parameters())}",
    ]
    lines += (shlex.join(step.arguments) for step in steps[:_MAX_LINES])
    lines += [*map(shlex.join, links), json.dumps(expected, indent=2)]
    fields = {
        "note": ascendc.PLAN_CAVEAT,
        "wrapper_parameters": build.wrapper_parameters(),
        "compile": [{**vars(s), "key": str(s.key)} for s in steps],
        "link": links,
        "expected_json": expected,
    }
    return ReportPart({"plan": fields}, lines)
