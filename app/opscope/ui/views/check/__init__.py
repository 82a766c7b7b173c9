"""The Check action: a kernel's golden against the device that the toolbar names."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, cast

from opscope.base import InputError
from opscope.ui.shell import Workbench
from opscope.ui.views.check._devices import DeviceChoice

if TYPE_CHECKING:
    from opscope.case import Case
    from opscope.check import Result
    from opscope.ui.views.check._view import CheckView


def install(workbench: Workbench) -> None:
    def run() -> None:
        from opscope.ui.views.check._request import current_kernel

        check_view(workbench, current_kernel(workbench)).start()

    def run_repeatedly() -> None:
        from opscope.ui.views.check._request import current_kernel

        check_view(workbench, current_kernel(workbench)).ask_for_runs()

    add = workbench.actions_.add
    add(
        "check.run",
        "Check",
        run,
        shortcut="F5",
        icon="check",
        toolbar=20,
        tip="Run this kernel on the device, and compare its outputs with the golden",
    )
    add(
        "check.repeat",
        "Check &N Times…",
        run_repeatedly,
        shortcut="Ctrl+F5",
        tip="Run the device many times on the same inputs, to expose races",
    )
    add(
        "check.devices",
        "&Devices…",
        lambda: workbench.open_settings("Devices"),
        tip="Add a device of your own, here or through ssh, and test the connection",
        section=8,
    )
    DeviceChoice(workbench)


def check_view(workbench: Workbench, path: Path) -> "CheckView":
    from opscope.ui.views.check._view import CheckView

    path = path.resolve()
    return workbench.show_view(("check", path), lambda: CheckView(workbench, path))


def current_request(workbench: Workbench) -> "Case":
    """What Check would do for the current tab's kernel."""
    from opscope.ui.views.check._request import current_kernel, window_request

    path = current_kernel(workbench)
    view = _open_view(workbench, path)
    return view.request() if view else window_request(workbench, path)


def current_result(workbench: Workbench) -> "Result | None":
    """The last check of the current tab's kernel."""
    from opscope.ui.views.check._request import current_kernel

    try:
        view = _open_view(workbench, current_kernel(workbench))
    except InputError:
        return None
    return view.result if view else None


def _open_view(workbench: Workbench, path: Path) -> "CheckView | None":
    return cast("CheckView | None", workbench.tabs.find(("check", path.resolve())))


def open_check(workbench: Workbench, request: "Case") -> None:
    """Make the request's choices the window's, and check."""
    view = check_view(workbench, request.source)
    view.take_choices(request)
    view.start(request)


def show_check(workbench: Workbench, result: "Result") -> None:
    """Show a result that was made elsewhere, so that Check goes on from it."""
    view = check_view(workbench, result.case.source)
    view.take_choices(dataclasses.replace(result.case, device=result.device.name))
    view.show_result(result)
