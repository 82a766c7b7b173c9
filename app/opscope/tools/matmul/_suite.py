"""A suite: the choices whose every combination is a case, and its file."""

import dataclasses
import itertools
import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import tomlkit

from opscope.base import InputError, read_text, write_atomically
from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._shapes import parse_shapes
from opscope.tools.matmul._tilings import parse_tiling
from opscope.tools.matmul._types import parse_types

T = TypeVar("T")

FORMAT_VERSION = 1
MAX_CASES = 50_000
MAX_SEED = 2**31 - 1

ACCUMULATE = {"listed": (), "no": (False,), "yes": (True,), "both": (False, True)}
RHS_LAYOUTS = {"plain": (False,), "transposed": (True,), "both": (False, True)}


@dataclass(frozen=True)
class Suite:
    """The choices in the user's words. ``listed`` accumulates where a shape says so."""

    types: tuple[str, ...] = ("f32:f32",)
    shapes: tuple[str, ...] = ("small",)
    dynamic: tuple[str, ...] = ("none",)
    accumulate: str = "listed"
    rhs: str = "plain"
    tilings: tuple[str, ...] = ("default",)
    seed: int = 0

    def cases(self) -> tuple[MatmulCase, ...]:
        """Every combination, once. Raises `InputError` for a choice that is not one."""
        for name in ("types", "shapes", "dynamic", "tilings"):
            if not getattr(self, name):
                raise InputError(f"{name}: choose at least one")
        if not 0 <= self.seed <= MAX_SEED:
            raise InputError(f"seed {self.seed}: must be from 0 to {MAX_SEED}")
        forced = _choice("accumulate", self.accumulate, ACCUMULATE)
        axes = (
            _unique(pair for text in self.types for pair in parse_types(text)),
            _unique(map(parse_tiling, self.tilings)),
            _choice("rhs", self.rhs, RHS_LAYOUTS),
            _unique(map(_parse_dynamic, self.dynamic)),
            _unique(
                (shape, accumulate)
                for text in self.shapes
                for shape, listed in parse_shapes(text)
                for accumulate in forced or (listed,)
            ),
        )
        if (count := math.prod(map(len, axes))) > MAX_CASES:
            raise InputError(f"{count:,} cases, past the limit of {MAX_CASES:,}")
        # Blocks run along K, so an MX right-hand side is always stored transposed.
        return _unique(
            MatmulCase(
                types, shape, add, flip or types.scaled, dynamic, tiling, self.seed
            )
            for types, tiling, flip, dynamic, (shape, add) in itertools.product(*axes)
        )


def _unique(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))


def _choice(
    name: str, word: str, table: dict[str, tuple[bool, ...]]
) -> tuple[bool, ...]:
    if word not in table:
        raise InputError(f"{name} {word!r}: expected {', '.join(table)}")
    return table[word]


def _parse_dynamic(text: str) -> str:
    word = text.strip().lower()
    letters = {"none": "", "all": "mkn"}.get(word, word)
    if not word or not set(letters) <= set("mkn"):
        raise InputError(f"dynamic {text!r}: expected none, all or letters of mkn")
    return "".join(letter for letter in "mkn" if letter in letters)


def load_suite(path: Path) -> Suite:
    text = read_text(path, max_bytes=1 << 20)
    try:
        if not (table := tomllib.loads(text)):
            raise InputError(
                f"is empty; a suite starts with version = {FORMAT_VERSION}"
            )
        version = table.pop("version", FORMAT_VERSION)
        if version != FORMAT_VERSION:
            raise InputError(
                f"format version {version!r}, but this Opscope reads {FORMAT_VERSION}"
            )
        suite = Suite(**{key: _field(key, value) for key, value in table.items()})
        suite.cases()
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}", path) from None
    except InputError as error:
        raise InputError(error.message, path) from None
    return suite


def _field(key: str, value: Any) -> Any:
    defaults = dataclasses.asdict(Suite())
    if key not in defaults:
        raise InputError(f"unknown key {key!r}; known: version, {', '.join(defaults)}")
    kind = type(defaults[key])
    if kind is tuple:
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, str) for item in items):
            return tuple(items)
    elif type(value) is kind:
        return value
    wanted = {tuple: "a list of text", str: "text", int: "a whole number"}[kind]
    raise InputError(f"{key} must be {wanted}, not {value!r}")


def save_suite(path: Path, suite: Suite) -> None:
    """Keeps the comments of an existing file, and refuses one that it cannot read."""
    exists = path.exists() and path.stat().st_size > 0
    old = dataclasses.asdict(load_suite(path)) if exists else {}
    document = tomlkit.parse(read_text(path) if exists else "")
    document.setdefault("version", FORMAT_VERSION)
    for key, value in dataclasses.asdict(suite).items():
        if old.get(key) != value:
            document[key] = value
    write_atomically(path, tomlkit.dumps(document).encode(), editing=True)
