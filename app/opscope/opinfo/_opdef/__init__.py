"""Reads an OpDef by interpreting its constructor; nothing is compiled or run."""

from opscope.opinfo._opdef._reader import generate
