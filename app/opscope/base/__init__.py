"""What every other package builds on: errors, tasks, processes, files, settings."""

from opscope.base._child import call_in_child as call_in_child
from opscope.base._csv import (
    csv_text as csv_text,
    write_csv as write_csv,
    write_csv_text as write_csv_text,
)
from opscope.base._errors import (
    InputError,
    MissingToolError,
    OpscopeError,
    ToolError,
    UnsupportedError,
)
from opscope.base._files import (
    read_text as read_text,
    resource_path as resource_path,
    write_atomically as write_atomically,
)
from opscope.base._problems import (
    Fix as Fix,
    Problem,
    Severity as Severity,
    TextEdit as TextEdit,
)
from opscope.base._process import (
    ProcessOutcome as ProcessOutcome,
    run_process as run_process,
)
from opscope.base._settings import (
    CustomDevice,
    CustomPipeline,
    Settings,
    load_settings,
    save_settings as save_settings,
    settings_path as settings_path,
    user_dir as user_dir,
)
from opscope.base._task import Cancelled, Task
from opscope.base._tools import (
    TOOLS as TOOLS,
    find_tool as find_tool,
    has_tool as has_tool,
    tool_environment as tool_environment,
)

__all__ = [
    "Cancelled",
    "CustomDevice",
    "CustomPipeline",
    "InputError",
    "MissingToolError",
    "OpscopeError",
    "Problem",
    "Settings",
    "Task",
    "ToolError",
    "UnsupportedError",
    "load_settings",
]
