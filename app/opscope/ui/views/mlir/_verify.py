"""The work at each pause in typing: the outline, and the real verifier's findings."""

from pathlib import Path

from opscope.base import OpscopeError, Problem, Settings, Task, call_in_child
from opscope.ui.views.mlir._names import outline

# One search through a longer text holds the GIL for longer than a keystroke may take.
_MAX_IN_PROCESS = 500_000


def verify(
    text: str, path: Path, settings: Settings, task: Task
) -> tuple[Problem, ...]:
    """Publishes the outline first."""
    from opscope.mlir import ir  # imports NumPy, which start-up does without

    task.publish(outline(text))
    try:
        if len(text) > _MAX_IN_PROCESS:
            return call_in_child(ir.verify, text, path, settings, task=task)
        return ir.verify(text, path, settings, task)
    except OpscopeError as error:
        return (Problem("note", f"Not verified: {error.message}", path),)
