"""The option of every command that can write a report."""

import click

from opscope.cli._output import OutputFile

report_option = click.option(
    "--report",
    metavar="FILE",
    type=OutputFile(),
    help="Write a self-contained HTML report, or the main table if FILE is a .csv.",
)


class RememberingCommand(click.Command):
    """Keeps its arguments as they were typed, for the report to quote."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[__name__] = (self.name, *args)
        return super().parse_args(ctx, args)


def typed_words() -> tuple[str, ...]:
    words: tuple[str, ...] = click.get_current_context().meta[__name__]
    return words
