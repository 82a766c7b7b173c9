"""What is public must keep working: public_names.txt may only grow."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import opscope

RECORD = Path(__file__).with_name("public_names.txt")


def public_names():
    """Each name with its parameters, those that may be left out marked by `=`."""
    for package in pkgutil.walk_packages(opscope.__path__, "opscope."):
        parts = package.name.split(".")
        if parts[1] in ("ui", "cli") or any(part[0] == "_" for part in parts):
            continue
        module = importlib.import_module(package.name)
        for name in getattr(module, "__all__", ()):
            value = getattr(module, name)
            is_plain_error = inspect.isclass(value) and not inspect.isfunction(
                value.__init__
            )
            parameters = {} if is_plain_error else inspect.signature(value).parameters
            yield (
                f"{package.name}.{name}",
                [
                    p.name + "=" * (p.default is not p.empty)
                    for p in parameters.values()
                ],
            )


def test_recorded_calls_still_work_and_nothing_is_public_by_accident():
    now = dict(public_names())
    lines = map(str.split, RECORD.read_text().splitlines())
    recorded = {name: parameters for name, *parameters in lines}
    assert now.keys() == recorded.keys()
    for name, parameters in recorded.items():
        assert now[name][: len(parameters)] == parameters, name
        assert all(added.endswith("=") for added in now[name][len(parameters) :]), name
