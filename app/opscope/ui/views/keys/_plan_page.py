"""How CANN would build the chosen key: commands, symbols, wrapper and JSON."""

import itertools
import json
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QPlainTextEdit, QSplitter

from opscope.ascendc import (
    PLAN_CAVEAT,
    BuildPlan,
    PlanOptions,
    TilingKey,
    expected_json,
    write_compile_commands,
)
from opscope.base import OpscopeError
from opscope.ui import theme
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection, sentence
from opscope.ui.views.keys._key_table import KEY, KeyTable
from opscope.ui.widgets import button, column, label, row, tooltip

_MAX_LISTED = 24
_LINE_LENGTH = 84
_OPTIONS = {
    "oom": ("oom", "op_debug_config=oom: check accesses to global memory"),
    "sanitizer": ("sanitizer", "op_debug_config=sanitizer: build for mssanitizer"),
    "ccache": ("ccache", "ASCENDC_CCACHE_EXECUTABLE is set"),
    "debug_info": ("-g", "op_debug_config=ccec_g: keep debug information"),
    "static_shape": ("static shape", "No dimension is negative, so one key is built"),
}


class PlanPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self._plan: BuildPlan | None = None
        self._expected = ""
        self.options = {name: QCheckBox(title) for name, (title, _) in _OPTIONS.items()}
        for name, box in self.options.items():
            box.setToolTip(tooltip(_OPTIONS[name][1]))
            box.toggled.connect(self.show_survey)
        self.table = KeyTable(session, [KEY])
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Build plan")
        self.text.setFont(theme.mono_font())
        self._export = button(
            "compile_commands.json…",
            self._choose_file,
            "export",
            "Export the compile commands of all keys",
        )
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.text)
        splitter.setSizes([170, 830])
        layout = column(
            label(PLAN_CAVEAT, "warning", wrap=True),
            row(*self.options.values(), None, self._export),
            splitter,
            margin=6,
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_report(self) -> None:
        self.table.set_rows(self.session.keyset.keys)

    def show_survey(self) -> None:
        report, survey = self.session.report, self.session.survey
        self._plan = None
        self.text.setPlainText(
            "A build plan needs a kernel's source with at least one key."
        )
        if report and report.kernel and report.keyset.keys:
            flags = {name: box.isChecked() for name, box in self.options.items()}
            home = self.session.services.settings.cann_home
            try:
                self._plan = BuildPlan(
                    report.kernel, report.keyset, PlanOptions(**flags, cann_home=home)
                )
            except OpscopeError as error:
                self.text.setPlainText(sentence(error.message))
            else:
                fields = expected_json(
                    self._plan, survey.structs if survey else None, _MAX_LISTED
                )
                self._expected = json.dumps(fields, indent=2)
        self._export.setEnabled(self._plan is not None)
        self.show_key()

    def show_key(self) -> None:
        self.table.follow()
        if self._plan and self.session.key:
            self.text.setPlainText("\n".join(self._lines(self._plan, self.session.key)))

    def _lines(self, plan: BuildPlan, key: TilingKey) -> Iterator[str]:
        if key.leader is not None:
            yield f"# Key {key.value} is compiled together with key {key.leader}\n"
        yield f"# Key {key.value}, as {key.typing.label}. The entry wrapper:"
        parameters = ", ".join(f"GM_ADDR {name}" for name in plan.wrapper_parameters())
        yield f"#   auto_gen_{plan.function}_kernel({parameters})"
        yield f"ASC={shlex.quote(str(plan.headers))}\n"
        for step in plan.steps_of(key):
            yield f"# Compile for {step.core}: {', '.join(step.symbols)}"
            yield f"{_wrapped(step.arguments, plan.headers)}\n"
        if custom := plan.kernel.custom_options:
            yield "# Custom compile options"
            yield from (f"#   {o.text}  ({o.path.name}:{o.line})" for o in custom)
            yield ""
        steps = plan.steps_of(key) if plan.options.static_shape else plan.steps()
        objects = [step.output for step in itertools.islice(steps, _MAX_LISTED + 1)]
        more = len(plan.keyset.keys) > _MAX_LISTED or len(objects) > _MAX_LISTED
        yield "# Link" + f" (the first {_MAX_LISTED} objects)" * more
        for command in plan.link_commands(objects[:_MAX_LISTED]):
            yield _wrapped(command, plan.headers)
        yield f"\n# Expected in {plan.name}.json" + " (the first keys)" * more
        yield self._expected

    def _choose_file(self) -> None:
        if self._plan:
            start = self._plan.kernel.folder / "compile_commands.json"
            name, _ = QFileDialog.getSaveFileName(
                self, "Export compile commands", str(start)
            )
            if name:
                self.export(Path(name))

    def export(self, path: Path) -> None:
        self.session.start(
            "Export compile commands",
            write_compile_commands,
            self._plan,
            path,
            on_done=lambda count: self.session.services.notify(
                f"Wrote {count:,} commands to {path}"
            ),
        )


def _wrapped(arguments: Sequence[str], headers: Path) -> str:
    """A command for a shell, with a new line for each kind of option."""
    lines: list[str] = []
    last_kind = ""
    prefix = f"-I{headers}"
    for argument in arguments:
        word = shlex.quote(argument)
        if argument.startswith(prefix):
            rest = argument.removeprefix(prefix)
            word = '-I"$ASC"' + (rest and shlex.quote(rest))
        kind = argument[:2] if argument[:2] in ("-D", "-I") else ""
        is_value = bool(lines) and lines[-1].endswith((" -mllvm", " -o", " -include"))
        room = _LINE_LENGTH - (36 if word in ("-mllvm", "-o", "-include") else 0)
        if is_value or (lines and kind == last_kind and len(lines[-1] + word) < room):
            lines[-1] += f" {word}"
        else:
            lines.append(f"  {word}" if lines else word)
        last_kind = kind
    return " \\\n".join(lines)
