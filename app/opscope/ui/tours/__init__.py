"""Guided tours, which drive the real panels on the bundled examples."""

import functools

from opscope.ui.shell import Workbench
from opscope.ui.tours import _compiler, _mismatch, _operator
from opscope.ui.tours._player import TourPlayer
from opscope.ui.tours._tour import Tour

TOURS = {
    "compiler": _compiler.TOUR,
    "operator": _operator.TOUR,
    "mismatch": _mismatch.TOUR,
}


def install(workbench: Workbench) -> None:
    for name, tour in TOURS.items():
        workbench.actions_.add(
            f"tour.{name}",
            f"Tour: {tour.title}",
            functools.partial(_play, workbench, tour),
            menu="Help",
            tip=tour.summary,
        )


def _play(workbench: Workbench, tour: Tour) -> None:
    (workbench.findChild(TourPlayer) or TourPlayer(workbench)).play(tour)
