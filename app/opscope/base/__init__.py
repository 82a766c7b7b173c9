"""What every other package builds on: errors, tasks, processes, files, settings."""

from opscope.base._cache import cached, digest
from opscope.base._child import call_in_child, call_off_gil
from opscope.base._csv import csv_text, write_csv, write_csv_text
from opscope.base._errors import (
    CompileError,
    InputError,
    MissingToolError,
    OpscopeError,
    ToolError,
    UnsupportedError,
)
from opscope.base._files import read_text, resource_path, user_dir
from opscope.base._inputs import (
    check_output,
    note_input,
    protect_inputs,
    reserve_output,
)
from opscope.base._problems import Fix, Problem, Severity, TextEdit
from opscope.base._process import (
    ProcessOutcome,
    describe_exit,
    kill_tree,
    log_lines,
    run_process,
)
from opscope.base._records import parse_toml, to_record
from opscope.base._resident import Resident, ask_program
from opscope.base._reuse import is_reusing, reused, reusing
from opscope.base._saved_text import SavedText
from opscope.base._scratch import scratch_folder
from opscope.base._settings import (
    CustomDevice,
    CustomPipeline,
    Settings,
    Theme,
    is_trusted,
    load_settings,
    save_settings,
    settings_path,
)
from opscope.base._task import Cancelled, Task
from opscope.base._tools import (
    PYTHON_TOOL,
    TOOLS,
    find_tool,
    has_tool,
    private_python,
    tool_environment,
)
from opscope.base._verdict import Verdict, worst_verdict
from opscope.base._writing import open_output, printable, write_atomically
