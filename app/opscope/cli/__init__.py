"""The command line. ``_NAME_command.py`` defines ``opscope NAME`` as `command`."""

from opscope.cli._main import main
