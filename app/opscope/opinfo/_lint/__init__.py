"""Finds what CANN's readers reject or silently misread."""

from opscope.opinfo._lint._rules import lint, lint_op
