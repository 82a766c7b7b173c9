"""Operator repositories: finding their operators, checking them all, and searching."""
