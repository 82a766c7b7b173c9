"""The main window: its tabs, bars, docks and menus."""

from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._workbench import Workbench
