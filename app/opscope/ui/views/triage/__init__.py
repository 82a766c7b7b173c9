"""Whole-model triage of two dump folders."""
