"""What every other package builds on: errors, tasks, processes, files, settings."""

from opscope.base._child import call_in_child
from opscope.base._csv import csv_text, write_csv, write_csv_text
from opscope.base._errors import (
    InputError,
    MissingToolError,
    OpscopeError,
    ToolError,
    UnsupportedError,
)
from opscope.base._files import read_text, resource_path, write_atomically
from opscope.base._problems import Fix, Problem, Severity, TextEdit
from opscope.base._process import ProcessOutcome, run_process
from opscope.base._settings import (
    CustomDevice,
    CustomPipeline,
    Settings,
    load_settings,
    save_settings,
    settings_path,
    user_dir,
)
from opscope.base._task import Cancelled, Task
from opscope.base._tools import TOOLS, find_tool, has_tool, tool_environment
from opscope.base._verdict import Verdict, worst_verdict
