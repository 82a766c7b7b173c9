"""The user's settings: the only place that holds commands for Opscope to run."""

import functools
import operator
import os
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from opscope.base._errors import InputError
from opscope.base._files import read_text, user_dir
from opscope.base._records import parse_toml, to_record
from opscope.base._saved_text import SavedText
from opscope.base._writing import printable, write_atomically

FORMAT_VERSION = 1

Theme = Literal["system", "light", "dark"]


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
    theme: Theme = "system"
    font_size: Annotated[int, Meta(gt=0)] = 10
    time_limit: Annotated[float, Meta(gt=0)] = 120.0
    cann_home: str = ""
    build_command: str = ""
    tools: Mapping[str, str] = field(default_factory=dict)
    pipelines: Mapping[str, CustomPipeline] = field(default_factory=dict)
    devices: Mapping[str, CustomDevice] = field(default_factory=dict)
    trusted_folders: tuple[str, ...] = ()


def is_trusted(path: Path, settings: Settings) -> bool:
    """Whether `path` lies, by its real path, in a folder that the user has trusted."""
    real = Path(os.path.realpath(path))
    folders = map(os.path.expanduser, settings.trusted_folders)
    # A relative folder would trust wherever Opscope happens to be started.
    return any(
        Path(folder).is_absolute() and real.is_relative_to(os.path.realpath(folder))
        for folder in folders
    )


def settings_path() -> Path:
    return user_dir("config") / "settings.toml"


def load_settings() -> Settings:
    path = settings_path()
    return _parse(read_text(path), path) if path.exists() else Settings()


def _parse(text: str, path: Path) -> Settings:
    table = parse_toml(text, path)
    version = to_record(int, table.pop("version", FORMAT_VERSION), path, "version")
    if version != FORMAT_VERSION:
        raise InputError(
            f"format version {version!r}, but this Opscope reads {FORMAT_VERSION}", path
        )
    return to_record(Settings, table, path)


def save_settings(settings: Settings, before: Settings | None = None) -> Settings:
    """Write what differs from `before` onto the file as it is now; return the outcome.

    All else in the file stays, and a file that cannot be read is not replaced.
    """
    import tomlkit  # slow to import, and only needed here

    path, blank = settings_path(), f"version = {FORMAT_VERSION}\n"
    stored = SavedText(read_text(path, verbatim=True) if path.exists() else blank)
    now = _parse(stored.text, path)
    document = tomlkit.parse(stored.text.removesuffix("\n") + "\n")
    # WORKAROUND: among dotted keys, tomlkit puts a new [table] above the keys after it.
    dotted = any(key and key.is_dotted() for key, _ in document.body)
    new_table = tomlkit.inline_table if dotted else dict
    _update(document, (), before or now, settings, new_table)
    if (text := tomlkit.dumps(document)) != printable(text):
        raise InputError("cannot hold a name that is not UTF-8", path)
    if (saved := _parse(text, path)) != now:
        write_atomically(path, stored.with_text(text).verbatim.encode(), editing=True)
    return saved


def _entries(value: Any) -> Mapping[str, Any]:
    if isinstance(value, Mapping):
        return value
    return {f.name: getattr(value, f.name) for f in fields(value)}


def _update(
    root: MutableMapping[str, Any],
    keys: tuple[str, ...],
    before: Any,
    after: Any,
    new_table: Callable[[], Any],
) -> None:
    # WORKAROUND: tomlkit's view of a scattered table goes stale when a key is deleted.
    def table() -> MutableMapping[str, Any]:
        return functools.reduce(operator.getitem, keys, root)

    old, new = _entries(before), _entries(after)
    for key in [key for key in old if key not in new]:
        table().pop(key, None)
    for key, value in new.items():
        if value == old.get(key):
            continue
        if not isinstance(value, Mapping | CustomPipeline | CustomDevice):
            table()[key] = value
        elif key in table():
            _update(root, (*keys, key), old.get(key, {}), value, new_table)
        else:
            blank = old[key] if isinstance(value, Mapping) else type(value)()
            _update(added := new_table(), (), blank, value, new_table)
            table()[key] = added
