"""``pytest --opscope``: a suite's Triton launches run on Opscope's simulated NPU."""

from __future__ import annotations

import socket
import subprocess
import sys
from typing import Any

import pytest


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("opscope", "Triton launches on a simulated Ascend NPU")
    group.addoption("--opscope", action="store_true", help="Simulate the NPU.")
    group.addoption("--opscope-soc", default="", help="Which; Ascend910B1 by default.")
    group.addoption("--opscope-command", default="opscope", help="Opscope's program.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """Before any conftest.py, which may well import torch_npu."""
    options = early_config.known_args_namespace
    if not options.opscope:
        return
    from . import standin
    from .link import Link
    from .outcomes import Outcomes

    command = [options.opscope_command]
    if __name__.startswith("opscope_resources.") and command == ["opscope"]:
        command = [sys.executable, "-m", "opscope"]
    ours, theirs = socket.socketpair()
    command += ["serve", str(theirs.fileno()), f"--soc={options.opscope_soc}"]
    try:
        with theirs:
            server = subprocess.Popen(command, pass_fds=[theirs.fileno()])
        early_config.add_cleanup(server.wait)
        early_config.add_cleanup(lambda: ours.shutdown(socket.SHUT_RDWR))
        link = Link(ours)
        launches = standin.install(link)
    except (OSError, ImportError, AttributeError, SystemExit) as error:
        raise pytest.UsageError(f"--opscope: {error}") from None
    early_config.pluginmanager.register(Outcomes(link, launches))
