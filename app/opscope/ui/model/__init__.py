"""What the window knows, apart from how it is shown. Views subscribe to it."""

from opscope.ui.model._answer import Answer, Level, briefly
from opscope.ui.model._code import CodeSubject
from opscope.ui.model._commands import Command, Commands
from opscope.ui.model._examples import (
    Example,
    example_named,
    examples,
    gallery_folder,
    tours_folder,
)
from opscope.ui.model._kernel import DumpSubject, KernelSubject
from opscope.ui.model._open_files import scratch_file
from opscope.ui.model._operator import OperatorSubject
from opscope.ui.model._problems import ProblemStore, problem_of
from opscope.ui.model._python import PythonSubject
from opscope.ui.model._selection import ArrayPair, Dimming, Selection
from opscope.ui.model._services import Navigation, Services
from opscope.ui.model._setup import Setup
from opscope.ui.model._subject import NOTHING, FoldersSubject, PairSubject, Subject
