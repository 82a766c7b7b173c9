"""Finds what CANN's readers reject or silently misread."""

from opscope.opinfo.lint._rules import lint, lint_op
