"""A subject whose check runs the user's code, and so needs trust in its folder."""

from pathlib import Path

from opscope.base import is_trusted
from opscope.ui.model._answer import Answer
from opscope.ui.model._examples import is_example
from opscope.ui.model._kernel import KernelSubject


class CodeSubject(KernelSubject):
    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @property
    def is_trusted(self) -> bool:
        return is_example(self.path) or is_trusted(self.path, self.services.settings)

    def trust(self) -> None:
        self.services.trust(self.folder)

    def check(self) -> None:
        if self.is_trusted:
            super().check()
        else:
            text = f"Check runs the code in {self.folder}, which is not yet trusted."
            note = "It can do anything that you can. Subfolders are trusted with it."
            self.say(Answer("note", text, (note,), commands=("check.trust",)))
