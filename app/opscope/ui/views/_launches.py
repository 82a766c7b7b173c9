"""The Launches view: each launch of a script, and each config that autotune tried."""

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from opscope.base import Task
from opscope.check import CheckedLaunch, CheckedOutput
from opscope.ui.model import ArrayPair, PythonSubject
from opscope.ui.views import View
from opscope.ui.widgets import Column, Debounce, Details, DetailsView, Table, column

if TYPE_CHECKING:
    from opscope.reports import Section

_ICONS = {"pass": "ok", "fail": "error", "inconclusive": "warning"}
_MAX_FINDINGS = 8


class LaunchesView(View):
    subject: PythonSubject

    def __init__(self, subject: PythonSubject) -> None:
        super().__init__(subject)
        self.details = DetailsView()
        self._numbers: dict[CheckedLaunch, str] = {}
        self.table: Table[CheckedLaunch] = Table(
            [
                Column("#", self._rank, self._numbers.__getitem__, self._icon),
                Column("Kernel and grid", self._name),
                Column("Verdict", self._verdict),
                Column("UB", lambda x: x.ub_bytes or 0, _bytes),
                Column("Launched by", _origin, stretch=True),
            ],
            empty="No launch yet.",
        )
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1200])
        self.setLayout(column(splitter))
        self.setFocusProxy(self.table)
        self.table.selected.connect(subject.choose_launch)
        self.table.selected.connect(self._inspect)
        self.table.activated.connect(self._go_to_call)
        subject.launches_changed.connect(Debounce(self, 0, self._refresh).poke)
        subject.launch_chosen.connect(self._follow)
        subject.result_changed.connect(self._inspect)
        self._refresh()

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import check_section

        script = self.subject.script
        return (lambda task: check_section(script, task=task)) if script else None

    def _refresh(self) -> None:
        self.table.set_rows([])
        self._numbers.clear()
        for number, launch in enumerate(self.subject.launches, 1):
            self._numbers[launch] = str(number)
            for at, config in enumerate(launch.configs, 1):
                self._numbers[config] = f"{number}.{at}"
        self.table.set_rows(self._numbers)
        self._follow()

    def _follow(self) -> None:
        if self.subject.launch in self._numbers and self.subject.launch:
            self.table.select(self.subject.launch)

    def _rank(self, launch: CheckedLaunch) -> tuple[int, ...]:
        return tuple(map(int, self._numbers[launch].split(".")))

    def _name(self, launch: CheckedLaunch) -> str:
        return (
            f"  tried {launch.config}" if "." in self._numbers[launch] else launch.label
        )

    def _asserts(self, launch: CheckedLaunch) -> list[str]:
        """What the script said after this launch."""
        script = self.subject.script
        return [
            found.summary
            for found in (script.findings if script else ())
            if found.kind in ("assert", "remark")
            and found.launch is not None
            and self.subject.launches[found.launch] is launch
            and launch.verdict == "pass"
        ]

    def _verdict(self, launch: CheckedLaunch) -> str:
        if not launch.compiles:
            return "does not compile"
        if launch.verdict == "pass":
            return "assert fails" if self._asserts(launch) else "clean"
        return launch.hazards[0].kind if launch.hazards else launch.verdict

    def _icon(self, launch: CheckedLaunch) -> str:
        if not launch.compiles and "." in self._numbers[launch]:
            return "warning"  # the autotuner passes it over
        return "error" if self._asserts(launch) else _ICONS[launch.verdict]

    def _inspect(self) -> None:
        if not (launch := self.table.current()):
            self.inspect(None)
            return
        found = (f.summary for f in launch.findings if f.summary != launch.headline)
        lines = [launch.headline, *found][:_MAX_FINDINGS]
        capture = launch.kernel and launch.kernel.capture
        rows = [("Config", launch.config)] * bool(launch.config)
        rows += capture.describe() if capture else ()
        nav = self.services.nav
        links = [
            ("Go to the kernel", functools.partial(nav.open_source, *launch.definition))
        ]
        text = "\n\n".join([*self._asserts(launch), *lines])
        self.inspect(
            Details(
                launch.label,
                [("Simulated", text), *rows],
                "",
                [*self._plots(launch), *links],
            )
        )

    def _plots(self, launch: CheckedLaunch) -> Iterator[tuple[str, Callable[[], None]]]:
        def plot(y: CheckedOutput, golden: str, actual: str) -> Callable[[], None]:
            pair = ArrayPair(
                y.golden,
                y.actual,
                golden,
                actual,
                context=y.context,
                comparison=y.comparison,
            )
            return functools.partial(self.subject.show_pair, pair)

        script, result = self.subject.script, self.subject.result
        if script and script.outputs and self._asserts(launch):
            labels = "The script's reference", script.device_label
            yield "Plot what the assert compared", plot(script.outputs[0], *labels)
        for at, output in enumerate(result.witness if result else ()):
            if (
                result
                and launch is self.subject.launch
                and not output.comparison.passed
            ):
                title = (
                    f"Plot {result.golden.output_names[at]} as the adapter changes it"
                )
                yield title, plot(output, "The adapter's IR", "Triton's interpreter")

    def _go_to_call(self, launch: CheckedLaunch) -> None:
        self.services.nav.open_source(*(launch.caller or launch.definition))


def _bytes(launch: CheckedLaunch) -> str:
    return f"{launch.ub_bytes:,}" if launch.ub_bytes else ""


def _origin(launch: CheckedLaunch) -> str:
    file, line = launch.caller or launch.definition
    return launch.test.partition("::")[2] or f"{file.name}:{line}" * bool(file.name)
