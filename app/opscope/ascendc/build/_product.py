"""A built kernel: its JSON and its object, where present, and the keys in them."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.ascendc import _kernel_types as types
from opscope.ascendc._variants import Variant, tensors_in
from opscope.ascendc.build._kernel_object import (
    KernelObject,
    ObjectEntry,
    read_kernel_object,
)
from opscope.ascendc.keys import KeySet, TilingKey, Typing
from opscope.base import InputError, Problem, read_text
from opscope.socs import SHORT_SOCS, Soc

PRODUCT_SUFFIXES = (".json", ".o")

_MAX_JSON_BYTES = 64 << 20
_MAX_FOLDERS = 20_000
_KERNEL_FIELDS = {"kernelName", "binFileName", "kernelList", "jsonList"}
_TYPE_FIELDS = "kernelType coreType taskRation crossCoreSync intercoreSync magic"
_KEY_SUFFIX = re.compile(r"_([0-9]{1,20})(?:_mix_ai[cv])?$")
_NAMED_TYPES = [kind for kind in types.KERNEL_TYPES if not kind.internal]
_ONE_CORE = {"AIC": types.AIC_ONLY, "AIV": types.AIV_ONLY}
_SPLIT_MAGIC = {
    "AIVEC": (types.AIV_ONLY, types.MIX_AIV_1_0),
    "AICUBE": (types.AIC_ONLY, types.MIX_AIC_1_0),
}


@dataclass(frozen=True)
class Product:
    path: Path
    fields: Mapping[str, Any]  # the JSON; empty if there is none
    object: KernelObject | None
    keyset: KeySet

    @property
    def variant(self) -> Variant | None:
        info = self.fields.get("supportInfo")
        tensors = tensors_in(info) if isinstance(info, dict) else ()
        return Variant(tensors, self.path.stem) if tensors else None

    @property
    def soc(self) -> Soc | None:
        """Products lie in a folder that is named after their SoC."""
        parts = [*self.path.parts, *str(self.fields.get("filePath", "")).split("/")]
        return next((SHORT_SOCS[p] for p in reversed(parts) if p in SHORT_SOCS), None)


def read_product(path: Path) -> Product:
    """`path` is either file; the other is taken too, if it lies beside it."""
    fields: Mapping[str, Any] = {}
    built, problems = None, []
    for file in (path.with_suffix(suffix) for suffix in PRODUCT_SUFFIXES):
        try:
            if file != path and not file.is_file():
                continue
            if file.suffix == ".json":
                fields = _read_json(file)
            else:
                built = read_kernel_object(file)
        except InputError as error:
            if file == path:
                raise
            problems.append(Problem("warning", error.message, file, rule="product"))
    from_json = {key.value: key for key in _json_keys(fields, path)}
    from_object = (
        {key.value: key for key in _object_keys(built, fields)} if built else {}
    )
    if built and fields:
        problems += (
            Problem("warning", message, path, rule="product")
            for message in _disagreements(fields, built, from_json, from_object)
        )
    keys = from_json if path.suffix == ".json" else from_object
    merged = [_better(key, from_json, from_object) for key in keys.values()]
    if "jsonList" in fields or not any(_names_key(fields, built)):
        message = "no entry names a key: this is a static-shape build, listed as key 0"
        problems.append(Problem("note", message, path, rule="static-build"))
    ordered = tuple(sorted(merged, key=lambda key: key.value))
    return Product(path, fields, built, KeySet(ordered, tuple(problems)))


def _names_key(fields: Mapping[str, Any], built: KernelObject | None) -> Iterator[bool]:
    yield "kernelList" in fields
    for entry in built.entries if built else ():
        yield _entry_key(entry, fields) is not None


def _better(key: TilingKey, *sources: Mapping[int, TilingKey]) -> TilingKey:
    """The account of a key that says most about its type."""
    accounts = [source[key.value] for source in sources if key.value in source]
    return max(accounts, key=lambda k: (bool(k.typing.declared), bool(k.typing.kind)))


def _read_json(path: Path) -> Mapping[str, Any]:
    try:
        fields = json.loads(read_text(path, max_bytes=_MAX_JSON_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON: {error.msg}", path, error.lineno) from None
    except (ValueError, RecursionError):
        raise InputError(
            "not a kernel's JSON: it is too deep or too long", path
        ) from None
    if not isinstance(fields, dict) or _KERNEL_FIELDS.isdisjoint(fields):
        raise InputError("not a built kernel's JSON: it has no kernelName", path)
    entries = fields.get("kernelList", [])
    if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        raise InputError("kernelList is not a list of objects", path)
    return fields


def _json_keys(fields: Mapping[str, Any], path: Path) -> Iterator[TilingKey]:
    if fields and "kernelList" not in fields:
        yield TilingKey(0, _json_typing({}, fields), deterministic=_mode(fields))
    for entry in fields.get("kernelList", ()):
        name = str(entry.get("kernelName", ""))
        suffix = _KEY_SUFFIX.search(name)
        text = str(entry.get("tilingKey", suffix[1] if suffix else ""))
        if not re.fullmatch("[0-9]{1,20}", text):
            raise InputError(f"the kernelList entry {name!r} has no tiling key", path)
        mode = _mode({**fields, **entry})
        yield TilingKey(int(text), _json_typing(entry, fields), deterministic=mode)


def _mode(fields: Mapping[str, Any]) -> bool | None:
    return {"true": True, "false": False}.get(str(fields.get("deterministic")).lower())


def _json_typing(entry: Mapping[str, Any], top: Mapping[str, Any]) -> Typing:
    fields = {**top, **entry}
    name, ratio = entry.get("kernelType"), str(fields.get("taskRation"))
    synced = bool(fields.get("crossCoreSync", fields.get("intercoreSync")))
    shown = ", ".join(f"{n} {fields[n]}" for n in _TYPE_FIELDS.split() if n in fields)
    evidence = (f"the JSON has {shown}",)
    fitting = [k for k in _NAMED_TYPES if k.ratio == ratio and k.split]
    fitting.sort(key=lambda kind: kind.mixed != synced)
    if name:  # only a declared type is written per key
        named = [
            k for k in _NAMED_TYPES if k.json_name == name and not k.split
        ] or fitting
        if found := _ONE_CORE.get(str(name), named[0] if named else None):
            return Typing(found, "binary", None, evidence)
    magic = str(fields.get("magic", "")).rpartition("_")[2]
    kind: types.KernelType | None = None
    if magic in _SPLIT_MAGIC:
        kind = _SPLIT_MAGIC[magic][synced]
    elif str(fields.get("coreType")).upper() in ("MIX", "MIXAICORE"):
        kind = fitting[0] if fitting else types.MIX_AIC_1_2
    elif magic == "ELF":
        named = [
            k for k in _NAMED_TYPES if k.mixed and k.json_name == fields.get("coreType")
        ]
        kind = named[0] if named else types.AICORE
    return Typing(kind, "estimate", None, evidence)


def _entry_key(entry: ObjectEntry, fields: Mapping[str, Any]) -> int | None:
    suffix = _KEY_SUFFIX.search(entry.symbol)
    if entry.key is not None:
        return entry.key
    whole = re.sub("_mix_ai[cv]$", "", entry.symbol) == fields.get("kernelName")
    return int(suffix[1]) if suffix and not whole else None


def _object_keys(built: KernelObject, fields: Mapping[str, Any]) -> Iterator[TilingKey]:
    keyed = [(_entry_key(entry, fields), entry) for entry in built.entries]
    if any(key is not None for key, _ in keyed):  # the others are helper functions
        keyed = [(key, entry) for key, entry in keyed if key is not None]
    for key, entry in keyed:
        kinds = [
            kind
            for kind in _NAMED_TYPES
            if kind.elf_type == entry.elf_type
            and entry.ratio in (None, (kind.cube, kind.vector))
        ]
        kind = None if not kinds else kinds[-1] if kinds[0].split else kinds[0]
        facts = [f"{r.name} {r.value}" for r in entry.records if r.number in (1, 3)]
        evidence = f"the object records {', '.join(facts) or 'no kernel type'}"
        yield TilingKey(key or 0, Typing(kind, "estimate", None, (evidence,)))


def _disagreements(
    fields: Mapping[str, Any],
    built: KernelObject,
    from_json: Mapping[int, TilingKey],
    from_object: Mapping[int, TilingKey],
) -> Iterator[str]:
    if fields.get("sha256", built.sha256) != built.sha256:
        yield f"{built.path.name} is not the object that the JSON's sha256 describes"
    for value in sorted(from_json.keys() - from_object.keys()):
        yield f"key {value} is in the JSON but not in the object"
    for value in sorted(from_object.keys() - from_json.keys()):
        yield f"key {value} is in the object but not in the JSON"


def build_root(folder: Path) -> Path:
    """Where the operator's ``build.sh`` is: in its folder, or in its repository's."""
    above = [folder, *folder.parents[:3]]
    return next((f for f in above if (f / "build.sh").is_file()), folder)


def find_products(folder: Path, op_type: str) -> list[Path]:
    """The objects built for an operator, without the copies that packaging makes."""
    found: dict[tuple[str, str], Path] = {}
    prefix = f"{op_type}_".replace("_", "").lower()
    roots = [
        root
        for base in dict.fromkeys([folder, build_root(folder)])
        for pattern in ("build*", "kernel_meta*", "output")
        for root in sorted(base.glob(pattern))
    ]
    walks = (step for root in roots for step in _walk(root))
    for _, (place, names) in zip(range(_MAX_FOLDERS), walks, strict=False):
        soc = next((part for part in place.parts if part in SHORT_SOCS), "")
        for file in (place / name for name in sorted(names) if name.endswith(".o")):
            words = file.stem.lower().split("_")
            ours = not op_type or any(
                "".join(words[:count]) == prefix for count in range(1, len(words) + 1)
            )
            if ours and f"{file.stem}.json" in names:
                known = found.setdefault((soc, file.name), file)
                with contextlib.suppress(OSError):
                    found[soc, file.name] = max(known, file, key=_freshness)
    return sorted(found.values())


def _freshness(file: Path) -> tuple[int, int]:
    return int(file.stat().st_mtime // 60), -len(file.parts)


def _walk(root: Path) -> Iterator[tuple[Path, set[str]]]:
    for place, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name != "CMakeFiles")
        yield Path(place), set(names)
