"""Every view. A new one is a subclass of `View` and an entry here."""

import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opscope.ui.model import KernelSubject, OperatorSubject


@dataclass(frozen=True)
class ViewEntry:
    """It is offered in tabs of its `kinds` while it `applies`, or once it is asked for.

    One that is `closable` goes when the user closes it; one that is `with_source` says
    little without the source beside it.
    """

    title: str
    kinds: tuple[str, ...]
    factory: str
    applies: Callable[[Any], object] = lambda _: True
    tip: str = ""
    closable: bool = False
    with_source: bool = False


def load(name: str) -> Any:
    """``module:Name`` below this package; start-up cannot wait for them all."""
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(f"{__package__}.{module}"), attribute)


def _on_request(_: object) -> bool:
    return False


def _has_reached(pass_name: str) -> Callable[[KernelSubject], bool]:
    """A log may have a million stages; the first compile in it tells enough."""
    return lambda subject: any(
        stage.pass_name and stage.pass_name.startswith(pass_name)
        for stage in (subject.run.stages[:2000] if subject.run else ())
    )


def _mentions_matmul(subject: KernelSubject) -> bool:
    file = subject.services.files.by_path.get(subject.path)
    head = file.text()[:200_000] if file else ""
    return any(word in head for word in ("matmul", "mm ", "aten.linear"))


def _has_sizes(subject: KernelSubject) -> bool:
    if isinstance(subject, OperatorSubject):
        return subject.has_source
    if subject.kind == "python":
        return bool(subject.case.golden_options.entry)
    file = subject.services.files.by_path.get(subject.path)
    return bool(file and re.search(r"tensor<[^>]{0,99}\?", file.text()[:200_000]))


def _has_kernel(subject: OperatorSubject) -> bool:
    return subject.path.is_dir() or subject.case.source == subject.path


_COMPILED = ("kernel", "dump", "python")
_CHECKED = (*_COMPILED, "operator")

VIEWS = {
    "launches": ViewEntry(
        "Launches",
        ("python",),
        "_launches:LaunchesView",
        lambda subject: subject.launches,
        "Each launch of a Triton kernel, and each config that autotune tried",
        with_source=True,
    ),
    "passes": ViewEntry(
        "Passes",
        _COMPILED,
        "pipeline._panel:PassesView",
        lambda subject: subject.run,
        "Every pass of the compile, and what it changed",
    ),
    "accuracy": ViewEntry(
        "Accuracy",
        _CHECKED,
        "accuracy._outputs:OutputsView",
        lambda subject: subject.result and subject.result.outputs,
        "Where the outputs differ from the reference, and why",
    ),
    "hazards": ViewEntry(
        "Hazards",
        _CHECKED,
        "_hazards:HazardsView",
        lambda subject: subject.result and subject.result.hazards,
        "Races, reads of unwritten memory and accesses out of bounds",
        with_source=True,
    ),
    "execution": ViewEntry(
        "Execution",
        _CHECKED,
        "execution._view:ExecutionView",
        lambda subject: subject.result and subject.result.is_traceable,
        "Step through the run on every core, and see where its time goes",
        with_source=True,
    ),
    "memory": ViewEntry(
        "Memory",
        _COMPILED,
        "pipeline._memory_view:MemoryView",
        _has_reached("hivm-plan-memory"),
        "The buffers of each on-chip memory",
    ),
    "tiling": ViewEntry(
        "Tiling",
        _COMPILED,
        "pipeline._tiling_view:TilingView",
        _has_reached("hivm-"),
        "How the work is cut over cores and tiles",
    ),
    "inputs": ViewEntry(
        "Inputs",
        ("kernel",),
        "golden._view:GoldenView",
        tip="The inputs, the golden and its NumPy script (F6)",
    ),
    "fusion": ViewEntry(
        "Fusion",
        ("kernel",),
        "fusion._view:FusionView",
        _mentions_matmul,
        "Can the ops after each matmul be fused into it?",
    ),
    "comparison": ViewEntry(
        "Two runs",
        _COMPILED,
        "pipeline._comparison:ComparisonView",
        _on_request,
        closable=True,
    ),
    "socs": ViewEntry(
        "Two SoCs",
        ("kernel", "python"),
        "_socs:SocsView",
        _on_request,
        "This kernel's checks on two SoCs, side by side",
        closable=True,
    ),
    "call": ViewEntry(
        "Tiling",
        ("operator",),
        "operator._tiling_view:OperatorTilingView",
        lambda subject: subject.has_source,
        "The inputs, and the key, cores and tiling data that they get (F6)",
    ),
    "printed": ViewEntry(
        "Printed",
        ("operator", "python"),
        "_printed:PrintedView",
        lambda subject: subject.printed,
        "What the script printed, or printf and DumpTensor core by core",
    ),
    "keys": ViewEntry(
        "Keys",
        ("operator",),
        "keys._view:KeysView",
        _has_kernel,
        "Tiling keys, kernel types and the build (F8)",
    ),
    "explain": ViewEntry(
        "Explain",
        ("log",),
        "explain._view:ExplainView",
        tip="The log's failures, root cause first, and the next step",
    ),
    "sweep": ViewEntry(
        "Sweep",
        ("kernel", "operator", "python"),
        "sweep._view:SweepView",
        _has_sizes,
        "Hunt for the sizes at which it fails (F9)",
    ),
    "operators": ViewEntry(
        "Operators", ("repository",), "repository._view:RepositoryView"
    ),
    "search": ViewEntry(
        "Search",
        ("operator", "repository", "kernel", "python", "text"),
        "cpp._search:SearchView",
        _on_request,
        "Find in files (Ctrl+Shift+F)",
        closable=True,
    ),
    "files": ViewEntry("Accuracy", ("pair",), "accuracy._view:AccuracyView"),
    "triage": ViewEntry("Triage", ("folders",), "triage._view:TriageView"),
    "suite": ViewEntry("Suite", ("matmul",), "matmul._view:MatmulView"),
    "cases": ViewEntry("Cases", ("workspace",), "workspace._view:WorkspaceView"),
    "values": ViewEntry(
        "Values",
        (*_CHECKED, "pair", "folders", "matmul"),
        "accuracy._view:SelectedPairView",
        _on_request,
        closable=True,
    ),
    "welcome": ViewEntry("Welcome", ("welcome",), "help._welcome:WelcomeView"),
    "glossary": ViewEntry("Glossary", ("help",), "help._pages:GlossaryView"),
    "shortcuts": ViewEntry("Shortcuts", ("help",), "help._pages:ShortcutsView"),
    "about": ViewEntry("About", ("help",), "help._pages:AboutView"),
}
