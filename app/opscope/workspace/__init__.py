"""Workspaces: the cases that a team keeps in ``opscope.toml``, and running them."""

from opscope.workspace._case import Case, CompareRequest, case_to_table
from opscope.workspace._file import (
    FILE_NAME,
    Workspace,
    add_case,
    annotate_case,
    create_workspace,
    load_workspace,
    remove_case,
)
from opscope.workspace._run import CaseResult, run_case
from opscope.workspace._watch import POLL_SECONDS, Watcher, fingerprint

__all__ = [
    "FILE_NAME",
    "POLL_SECONDS",
    "Case",
    "CaseResult",
    "CompareRequest",
    "Watcher",
    "Workspace",
    "add_case",
    "annotate_case",
    "case_to_table",
    "create_workspace",
    "fingerprint",
    "load_workspace",
    "remove_case",
    "run_case",
]
