"""The user's settings: the only place that holds commands for Opscope to run."""

import dataclasses
import os
import tomllib
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import platformdirs

from opscope.base._errors import InputError
from opscope.base._files import read_text, write_atomically

FORMAT_VERSION = 1
THEMES = ("system", "light", "dark")

T = TypeVar("T", "Settings", "CustomPipeline", "CustomDevice")


@dataclass(frozen=True)
class CustomPipeline:
    """An ``*-opt`` program, and its passes and flags as on a command line."""

    tool: str = ""
    passes: str = ""


@dataclass(frozen=True)
class CustomDevice:
    """A command that runs a kernel; through ssh if `host` is set."""

    command: str = ""
    host: str = ""
    ssh_options: str = ""
    directory: str = ""
    input_files: str = ""


@dataclass(frozen=True)
class Settings:
    theme: str = "system"
    font_size: int = 10
    time_limit: float = 120.0
    cann_home: str = ""
    build_command: str = ""
    tools: Mapping[str, str] = field(default_factory=dict)
    pipelines: Mapping[str, CustomPipeline] = field(default_factory=dict)
    devices: Mapping[str, CustomDevice] = field(default_factory=dict)


def user_dir(kind: Literal["config", "cache", "state", "data"]) -> Path:
    """One of the user's Opscope folders; all are below OPSCOPE_HOME if that is set."""
    if home := os.environ.get("OPSCOPE_HOME"):
        return Path(home).absolute() / kind
    return Path(getattr(platformdirs, f"user_{kind}_dir")("opscope", False))


def settings_path() -> Path:
    return user_dir("config") / "settings.toml"


def load_settings() -> Settings:
    path = settings_path()
    if not path.exists():
        return Settings()
    try:
        table = tomllib.loads(read_text(path))
        version = table.pop("version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise ValueError(
                f"format version {version!r}, but this Opscope reads {FORMAT_VERSION}"
            )
        settings = _record(Settings, table, "")
        if settings.theme not in THEMES:
            raise ValueError(f"theme must be one of {', '.join(THEMES)}")
        if not settings.time_limit > 0 or settings.font_size <= 0:
            raise ValueError("time_limit and font_size must be above 0")
        return dataclasses.replace(
            settings,
            tools={
                name: _typed(value, "", f"tools.{name}")
                for name, value in settings.tools.items()
            },
            pipelines=_records(CustomPipeline, settings.pipelines, "pipelines"),
            devices=_records(CustomDevice, settings.devices, "devices"),
        )
    except ValueError as error:
        raise InputError(str(error), path) from None


def save_settings(settings: Settings) -> None:
    """Keeps the file's comments, and refuses to replace a file that it cannot read."""
    import tomlkit  # slow to import, and only needed here

    path = settings_path()
    load_settings()
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    _update(document, {"version": FORMAT_VERSION, **dataclasses.asdict(settings)})
    write_atomically(path, tomlkit.dumps(document).encode())


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    for key in set(table) - set(values):
        del table[key]
    for key, value in values.items():
        if isinstance(value, Mapping) and key in table:
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = value


def _records(kind: type[T], tables: Mapping[str, Any], name: str) -> dict[str, T]:
    return {
        key: _record(kind, _typed(table, {}, f"{name}.{key}"), f"{name}.{key}.")
        for key, table in tables.items()
    }


def _record(kind: type[T], table: Mapping[str, Any], prefix: str) -> T:
    defaults = dataclasses.asdict(kind())
    for key in table.keys() - defaults.keys():
        raise ValueError(f"unknown key {prefix}{key}; known: {', '.join(defaults)}")
    return kind(**{k: _typed(v, defaults[k], prefix + k) for k, v in table.items()})


def _typed(value: Any, like: object, name: str) -> Any:
    if type(value) is int and type(like) is float:
        return float(value)
    if type(value) is not type(like):
        kinds = {str: "text", int: "a whole number", float: "a number", dict: "a table"}
        raise ValueError(f"{name} must be {kinds[type(like)]}, not {value!r}")
    return value
