"""A whole operator checked as one, without running any of its code."""

from opscope.ascendc.audit._audit import (
    Audit,
    audit_operator,
    folder_problems,
    missing_keys,
)
