"""The Check action: a kernel's golden against the device that the toolbar names."""

from pathlib import Path
from typing import TYPE_CHECKING

from opscope.ui.check._devices import DeviceChoice
from opscope.ui.shell import Workbench

if TYPE_CHECKING:
    from opscope.check import CheckResult
    from opscope.ui.check._view import CheckView

__all__ = ["check_view", "install", "show_check"]


def install(workbench: Workbench) -> None:
    def run() -> None:
        from opscope.ui.check._request import current_kernel

        check_view(workbench, current_kernel(workbench)).start()

    def run_repeatedly() -> None:
        from opscope.ui.check._request import current_kernel

        check_view(workbench, current_kernel(workbench)).ask_for_runs()

    add = workbench.actions_.add
    add(
        "check.run",
        "Check",
        run,
        shortcut="F8",
        icon="check",
        toolbar=20,
        tip="Run this kernel on the device, and compare its outputs with the golden",
    )
    add(
        "check.repeat",
        "Check &N Times…",
        run_repeatedly,
        shortcut="Shift+F8",
        tip="Run the device many times on the same inputs, to expose races",
    )
    add(
        "check.devices",
        "&Devices…",
        lambda: workbench.open_settings("Devices"),
        tip="Add a device of your own, here or through ssh, and test the connection",
    )
    DeviceChoice(workbench)


def check_view(workbench: Workbench, path: Path) -> "CheckView":
    from opscope.ui.check._view import CheckView

    return workbench.show_view(("check", path), lambda: CheckView(workbench, path))


def show_check(workbench: Workbench, result: "CheckResult") -> "CheckView":
    """Show a result that was made elsewhere, so that Check goes on from it."""
    view = check_view(workbench, result.request.path)
    view.adopt(result)
    return view
