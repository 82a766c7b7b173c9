"""The editor of custom_compile_options.ini."""

import functools
from pathlib import Path

from opscope.opinfo import complete_option, explain_option, op_types_beside
from opscope.ui.editor import Completion, Language
from opscope.ui.model import (
    Subject,
)
from opscope.ui.views import TextView
from opscope.ui.views.opinfo._checking import offer_to_drop_bom, start_lint
from opscope.ui.widgets import Details

_LANGUAGE = Language(
    "Options", (), "opscope.ui.views.opinfo._options_lexer:OptionsLexer"
)


class OptionsView(TextView):
    def __init__(self, subject: Subject, path: Path) -> None:
        super().__init__(subject, path, _LANGUAGE)
        self._op_types: tuple[str, ...] = ()
        self.editor.completions = self._complete
        self.editor.hover = self._explain
        self.editor.setPlaceholderText("OpType,Ascend910B1;Ascend310P3,-g;-O0")
        self.inspect(
            Details(
                "Custom compile options",
                [
                    (name, explain_option("," * n))
                    for n, name in enumerate(("Op", "SoCs", "Options"))
                ],
                "Each line has these three fields. The Build page of an op shows which "
                "options it gets, in the compiler's order.",
            )
        )
        offer_to_drop_bom(self)
        self.edited.connect(self._on_edited)
        self.services.jobs.start(
            "List the project's ops",
            lambda task: op_types_beside(path),
            owner=self,
            on_done=self._on_op_types,
            quiet=True,
        )

    def _on_op_types(self, names: tuple[str, ...]) -> None:
        self._op_types = names

    def _on_edited(self) -> None:
        start_lint(self, functools.partial(self.services.problems.set, self))

    def _complete(self, before: str, line: int) -> Completion:
        return Completion(*complete_option(before, self._op_types))

    def _explain(self, line: int, column: int) -> str:
        return explain_option(self.editor.line_text(line)[: column - 1])
