"""Workspaces: the cases that a team keeps in ``opscope.toml``, and running them."""

from opscope.workspace._case import (
    Case as Case,
    CompareRequest as CompareRequest,
    case_to_table as case_to_table,
)
from opscope.workspace._file import (
    FILE_NAME as FILE_NAME,
    Workspace as Workspace,
    add_case as add_case,
    annotate_case as annotate_case,
    create_workspace as create_workspace,
    load_workspace as load_workspace,
    remove_case as remove_case,
)
from opscope.workspace._run import CaseResult as CaseResult, run_case as run_case
from opscope.workspace._watch import (
    POLL_SECONDS as POLL_SECONDS,
    Watcher as Watcher,
    fingerprint as fingerprint,
)

__all__: list[str] = []
