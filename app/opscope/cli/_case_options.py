"""The flags of a Case, made from the table of its choices."""

import dataclasses
import functools
import re
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from opscope.base import InputError
from opscope.case import (
    CHOICES,
    OUTPUT_MARK,
    BuildOptions,
    Case,
    CompileOptions,
    Criteria,
    GoldenOptions,
    Launch,
    OperatorOptions,
    ScriptOptions,
    choice_from,
)

Command = Callable[..., Any]

_DEFAULTS = Case(Path()).choices()
_SEPARATORS = r"(?<![=\s])[\s,]+(?![=\s])"  # as in "5=1000, 6 = 0.5"


class InputsCommand(click.Command):
    """Lets ``--inputs`` take all the values that follow it, which click cannot.

    What follows a script and ``--`` is the script's.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        listing = False
        end = args.index("--") if "--" in args else len(args)
        if any(p.name == "arguments" for p in self.params) and any(
            not word.startswith("-") and (".py" in word or Path(word).is_dir())
            for word in args[:end]
        ):
            args = [*args[:end], *(f"--argument={word}" for word in args[end + 1 :])]
        for arg in args:
            if arg.startswith("-") and arg != "-":
                listing = arg == "--inputs" or arg.startswith("--inputs=")
            elif arg.endswith((".mlir", ".py")):  # the kernel, given after the tensors
                listing = False
            elif listing and spelt_out[-1] != "--inputs":
                spelt_out.append("--inputs")
            spelt_out.append(arg)
        return super().parse_args(ctx, spelt_out)


def _container(name: str) -> Any:
    return None if CHOICES[name].whole else typing.get_origin(CHOICES[name].stored)


def _table(name: str, words: tuple[str, ...]) -> dict[str, Any]:
    table = {}
    if name in ("scalars", "buffers"):
        words = tuple(part for word in words for part in re.split(_SEPARATORS, word))
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        key += OUTPUT_MARK * (name == "tensors" and key in table)
        if not equals or key in table:
            cause = "is given twice" if equals else f"is not {CHOICES[name].metavar}"
            raise ValueError(f"{key!r} {cause}")
        table[key] = CHOICES[name].parse(text)
    return table


def _convert(_: click.Context, option: click.Parameter, given: Any) -> Any:
    name = option.name or ""
    parse = CHOICES[name].parse
    if given is None or given == () or isinstance(given, bool):
        return given or _DEFAULTS[name]
    try:
        if _container(name) is dict:
            return choice_from(name, _table(name, given))
        if _container(name) is list:
            items = [parse(word) for word in given]
            parts = (item if isinstance(item, list) else [item] for item in items)
            return choice_from(name, [item for part in parts for item in part])
        return choice_from(name, parse(given))
    except (InputError, ValueError) as error:
        raise click.BadParameter(str(error)) from None


def choice_options(*names: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name in reversed(names):
            choice, default = CHOICES[name], _DEFAULTS[name]
            shown = f" Default: {default}." if type(default) is int else ""
            command = click.option(
                choice.flag,
                name,
                metavar=choice.metavar or None,
                # False would make a value that starts with a dash an option.
                is_flag=choice.stored is bool or None,
                multiple=_container(name) in (list, dict),
                callback=_convert,
                help=choice.help + shown,
            )(command)
        return command

    return decorate


def part_options(part: type[Any], name: str) -> Callable[[Command], Command]:
    """Adds the flags of one part of a Case, and passes them on as that part."""
    names = [field.name for field in dataclasses.fields(part)]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_part(**values: Any) -> Any:
            fields = {key: values.pop(key) for key in names}
            return command(**values, **{name: part(**fields)})

        return choice_options(*names)(with_part)

    return decorate


def check_options(command: Command) -> Command:
    """All that a check's Case has but its source."""
    for decorate in (
        part_options(Criteria, "criteria"),
        part_options(Launch, "launch"),
        part_options(GoldenOptions, "golden_options"),
        part_options(ScriptOptions, "script_options"),
        part_options(OperatorOptions, "operator_options"),
        part_options(BuildOptions, "build_options"),
        part_options(CompileOptions, "compile_options"),
        choice_options("device", "all_stages", "as_is", "repeat"),
    ):
        command = decorate(command)
    return command
