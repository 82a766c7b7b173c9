"""Workspaces: the cases that a team keeps in ``opscope.toml``, and running them."""

from opscope.project._file import (
    FILE_NAME,
    Workspace,
    add_case,
    annotate_case,
    create_workspace,
    load_workspace,
    remove_case,
)
from opscope.project._new_operator import NEW_OPERATORS, new_operator
from opscope.project._saved_case import SavedCase, code_in, untrusted_folders
from opscope.project._watch import POLL_SECONDS, Watcher, fingerprint
from opscope.project.repository._folders import (
    OperatorFolder,
    find_operators,
    operator_folders,
)
from opscope.project.repository._rows import OperatorRow
from opscope.project.repository._search import Query
from opscope.project.repository._survey import survey
