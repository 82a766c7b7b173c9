"""The one text editor, for MLIR, .ini, C++ and Python."""

from opscope.ui.editor._completion import Completion
from opscope.ui.editor._editor import CodeEditor
from opscope.ui.editor._find import EditorPane
from opscope.ui.editor._languages import (
    CPP,
    INI,
    MLIR,
    PLAIN,
    PYTHON,
    Language,
    language_for,
    syntax_spans,
)
