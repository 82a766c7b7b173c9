"""What this machine has for Opscope, and how to get what it lacks."""

import importlib.metadata
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opscope.base import (
    TOOLS,
    MissingToolError,
    OpscopeError,
    Settings,
    Task,
    find_tool,
    load_settings,
    run_process,
    settings_path,
)
from opscope.base._display import has_display, missing_packages

_VERSION_SECONDS = 20
_VERSION_LINE = re.compile(r"^.*(?:version|OpenSSH|\d\.\d+\.\d).*$", re.M | re.I)


@dataclass(frozen=True)
class Item:
    """`detail` says where it is if it was found, and else how to get it."""

    kind: str
    name: str
    found: bool
    required: bool
    version: str = ""
    detail: str = ""
    purpose: str = ""


def examine(task: Task) -> tuple[Item, ...]:
    """Each tool is really started, so one that cannot load counts as missing."""
    where, settings, readable = str(settings_path()), Settings(), True
    try:
        settings = load_settings()
    except OpscopeError as error:
        where, readable = str(error), False
    system = [
        Item("system", "Python", True, True, platform.python_version()),
        Item("system", "platform", True, True, platform.platform()),
        Item("system", "settings", readable, True, detail=where),
        *_window_needs(),
    ]
    tools = []
    for done, name in enumerate(TOOLS):
        task.progress(done, len(TOOLS), name)
        tools.append(_tool(name, settings, task))
    return (*system, *tools, *_libraries())


def _window_needs() -> Iterator[Item]:
    purpose = "the window; the commands work without it"
    advice = "" if has_display() else "set DISPLAY, or log in with ssh -X"
    yield Item("system", "display", not advice, False, "", advice, purpose)
    missing = missing_packages()
    advice = f"sudo apt-get install {' '.join(missing)}" if missing else ""
    yield Item("system", "Qt's libraries", not missing, False, "", advice, purpose)


def _tool(name: str, settings: Settings, task: Task) -> Item:
    spec = TOOLS[name]
    found, version = False, ""
    try:
        path = find_tool(name, settings)
        outcome = run_process(
            [path, spec.version_flag], task=task, timeout=_VERSION_SECONDS
        )
    except MissingToolError as error:
        detail = error.advice or str(error)
    except OpscopeError as error:
        detail = str(error)
    else:
        found, detail = outcome.ok, str(path)
        if not found:
            detail += f": {outcome.describe()}: {outcome.stderr.strip()[:300]}"
        elif line := _VERSION_LINE.search(outcome.stdout + outcome.stderr):
            version = line[0].strip()
    return Item("tool", name, found, spec.required, version, detail, spec.purpose)


def _libraries() -> Iterator[Item]:
    for requirement in importlib.metadata.requires("opscope") or ():
        wanted, _, marker = requirement.partition(";")
        if "extra == 'dev'" in marker:
            continue
        name = re.split(r"[^\w.-]", wanted)[0]
        try:
            version, advice = importlib.metadata.version(name), ""
        except importlib.metadata.PackageNotFoundError:
            version, advice = "", f"pip install '{wanted.strip()}'"
        yield Item("library", name, not advice, not marker, version, advice)
