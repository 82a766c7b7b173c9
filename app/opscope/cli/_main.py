"""Dispatch to a command, or to the window, and turn errors into exit status 2."""

import importlib
import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from opscope.base import OpscopeError, protect_inputs

_SUFFIX = "_command.py"


class _Unusable(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports only the command that is run, and opens the window for anything else."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        files = Path(__file__).parent.glob(f"_*{_SUFFIX}")
        return sorted(file.name[1 : -len(_SUFFIX)] for file in files)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"opscope.cli._{cmd_name}_command")
        command: click.Command = module.command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0] not in self.list_commands(ctx) and args[0][:1] != "-"):
            args = ["open", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with protect_inputs():
                return super().invoke(ctx)
        except OpscopeError as error:
            raise _Unusable(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly, as for `opscope ... | head`
        except OSError as error:
            raise _Unusable(
                str(OpscopeError(error.strerror or str(error), error.filename))
            ) from None
        except MemoryError:
            raise _Unusable("this needs more memory than is free") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="opscope")
def opscope() -> None:
    """Debug Ascend NPU operators and MLIR pipelines.

    `opscope [PATH...]` opens the window. The commands need no display. They exit
    with 0 when all is fine, 1 on a finding and 2 on input that cannot be used.
    """


def main() -> None:
    # Our array work is chunked and threaded already; BLAS threads only compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwind on a CI runner's SIGTERM, so that compilers are ended with us.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # File names need not be UTF-8.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    opscope(prog_name="opscope")
