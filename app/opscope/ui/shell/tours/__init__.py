"""Guided tours, which drive the real panels on the bundled examples."""

from opscope.ui.shell.tours._player import TOURS, Tours
