"""Reads an OpDef by interpreting its constructor; nothing is compiled or run."""

from opscope.opinfo.opdef._reader import GeneratedInis, generate_ini
