"""Errors that are worded for the user. Any other exception is a bug."""

from pathlib import Path


class OpscopeError(Exception):
    """Prints as ``path:line:column: message``, with the parts that are known."""

    def __init__(
        self,
        message: str,
        path: Path | str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = None if path is None else Path(path)
        self.line = line
        self.column = column

    def __str__(self) -> str:
        if self.path is None:
            return f"line {self.line}: {self.message}" if self.line else self.message
        place = ":".join(str(p) for p in (self.path, self.line, self.column) if p)
        return f"{place}: {self.message}"


class InputError(OpscopeError):
    """A file or an argument cannot be used."""


class UnsupportedError(OpscopeError):
    """The input is valid, but Opscope cannot do this with it."""


class ToolError(OpscopeError):
    """An external program or child process refused, crashed or ran out of time."""


class CompileError(ToolError):
    """The user's code failed to compile, was refused by its own checks, or crashed."""

    others: tuple["CompileError", ...] = ()  # that came with it


class MissingToolError(ToolError):
    """An external program is not installed. `advice` says how to get it."""

    advice = ""

    @classmethod
    def of(cls, name: str, advice: str) -> "MissingToolError":
        error = cls(f"{name} was not found: {advice}")
        error.advice = advice
        return error
