"""What the user chose. It loads no NumPy, so the window can have it at start-up."""

from opscope.case._case import MAX_REPEATS, Case
from opscope.case._choices import CHOICES, Choice
from opscope.case._forms import (
    case_from_table,
    case_to_table,
    choice_from,
    command_line,
    command_of,
)
from opscope.case._launch import MAX_BLOCKS, Launch
from opscope.case._options import (
    OUTPUT_MARK,
    BuildOptions,
    CompileOptions,
    Criteria,
    GoldenOptions,
    OperatorOptions,
    ReadOptions,
    ScriptOptions,
)
