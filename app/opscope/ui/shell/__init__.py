"""The main window, and what panels need to live in it."""

from opscope.ui.shell._run_bar import Choice, RunOptions
from opscope.ui.shell._text_view import TextView
from opscope.ui.shell._view import Source, View
from opscope.ui.shell._workbench import Workbench
