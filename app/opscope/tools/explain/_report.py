"""An explanation as JSON and as text."""

from collections.abc import Iterator
from typing import Any

from opscope.case import command_of
from opscope.tools.explain._explain import Explained, Explanation

_IN_FULL = 10


def explanation_json(found: Explanation) -> dict[str, Any]:
    reading = found.reading
    return {
        "events": list(map(_event_json, found.failures)),
        "recognised": not reading.why_unknown,
        "reason": reading.why_unknown or None,
        "notes": reading.notes,
    }


def _event_json(failure: Explained) -> dict[str, Any]:
    event, facts = failure.event, failure.event.facts
    return {
        "kind": event.kind,
        "file": event.at.path,
        "line": event.at.number,
        "op": facts.op,
        "key": None if facts.key is None else str(facts.key),
        "soc": facts.soc,
        "core": facts.core,
        "summary": event.summary,
        "next": event.next,
        "kernel": facts.kernel,
        "call": facts.call,
        "test": facts.test,
        "device": facts.device,
        "core_kind": facts.unit,
        "block": facts.block,
        "pc_offset": facts.pc,
        "tensors": [tensor._asdict() for tensor in facts.tensors or ()],
        "memory": facts.scope
        and {
            "scope": facts.scope.lower(),
            "required_bytes": facts.required,
            "capacity_bytes": facts.capacity,
        },
        "place": facts.file and {"file": facts.file, "line": facts.line},
        "requested_at": facts.caller
        and {"file": facts.caller[0], "line": facts.caller[1]},
        "codes": [{"code": c, "meaning": means or None} for c, means in event.codes],
        "follows": event.follows,
        "warning": event.is_warning,
        "reports": event.reports,
        "echoes": event.echo_count,
        "operator": failure.operator,
        "source": [
            {"rule": f.rule, "message": f.text, "file": f.path, "line": f.line}
            for f in failure.findings
        ],
        "command": failure.case and command_of(failure.case),
    }


def explanation_text(found: Explanation) -> str:
    failures = found.failures
    blocks = ["\n".join(_in_full(failure)) for failure in failures[:_IN_FULL]]
    blocks += ["\n".join(map(_headline, failures[_IN_FULL:]))]
    blocks += (f"note: {note}" for note in found.reading.notes)
    return "\n\n".join(filter(None, blocks)) or "No failure is in this log."


def _headline(failure: Explained) -> str:
    event = failure.event
    return f"{event.at.path}:{event.at.number}: {event.kind}: {event.summary}"


def _in_full(failure: Explained) -> Iterator[str]:
    event = failure.event
    rows = event.stated()
    rows += (
        ("Source", f.text + f" ({f.path}:{f.line})" * bool(f.place))
        for f in failure.findings
    )
    rows.append(("Next", event.next))
    if failure.case:
        rows.append(("Run it", command_of(failure.case)))
    width = max(len(name) for name, _ in rows)
    yield _headline(failure)
    yield from (f"  {name:{width}}  {value}" for name, value in rows)
