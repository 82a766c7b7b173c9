"""Rules for AI CPU ops, whose converter is a different program."""

from opscope.opinfo.ini import SCOPES, splice
from opscope.opinfo.lint._subject import Problems, Subject

_REQUIRED = tuple(key.name for key in SCOPES["cpu"].values() if key.required)
_LIBRARY = ("opInfo.kernelSo", "opInfo.functionName")
_USUAL = {
    "opInfo.computeCost": "100",
    "opInfo.flagAsync": "False",
    "opInfo.flagPartial": "False",
}
_RESULT = "the converter writes nothing, and still exits with 0"


def required_keys(op: Subject) -> Problems:
    section = op.section
    is_custom = section.value("opInfo.opKernelLib") == "CUSTAICPUKernel"
    needed = _REQUIRED + _LIBRARY * is_custom
    missing = [key for key in needed if not section.get(key)]
    if not missing:
        return
    message = f"without {', '.join(missing)} {_RESULT}"
    # A kernel that is launched directly only needs to be found in its library.
    is_bare = missing == [key for key in _REQUIRED if key != "opInfo.opKernelLib"]
    if is_bare and all(map(section.get, _LIBRARY)):
        message += " (a kernel that is only launched directly does not need them)"
        yield op.problem(section.line, "warning", "missing-key", message)
        return
    fix = None
    if _USUAL.keys() >= set(missing):
        new = [f"{key}={_USUAL[key]}" for key in missing]
        edits = splice.insert_after(section.lines, section.line, new)
        fix = f"Add {', '.join(new)}", edits
    yield op.problem(section.line, "error", "missing-key", message, fix)


def groups(op: Subject) -> Problems:
    section = op.section
    for group, fields in section.groups.items():
        if group == "opInfo" or group in section.ports:
            continue
        entry = next(iter(fields.values()))
        if group == "attr":
            message = (
                "the AI CPU converter of CANN's samples fails on attributes, which "
                "DVPP's takes"
            )
            yield op.problem(entry, "warning", "aicpu-group", message)
        elif entry.field:
            message = f"only opInfo and ports are allowed here; on {group} {_RESULT}"
            yield op.problem(entry, "error", "aicpu-group", message)
