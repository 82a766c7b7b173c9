"""A picture of a SoC's cube and vector cores, with those in use filled in."""

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from opscope.socs import Soc
from opscope.ui import theme
from opscope.ui.widgets import explain

if TYPE_CHECKING:
    from opscope.ascendc import KernelType

_LARGEST_CELL = 34
_GAP = 5


class CoreMap(QWidget):
    """Each column is one AI core: a cube core above its vector cores."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Cores in use")
        self.setToolTip(explain("AIC", "AIV", "block"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._soc: Soc | None = None
        self._cube: list[bool] = []
        self._vector: list[bool] = []
        self.caption = ""

    def show_cores(
        self, soc: Soc, kind: "KernelType | None", blocks: int | None = None
    ) -> None:
        """Without a number of `blocks`, the kernel fills the chip."""
        self._soc = soc
        cubes, vectors = soc.cube_cores or 0, soc.vector_cores or 0
        if not soc.split and len(soc.archs) < 2:
            vectors = 0  # they are units of the AI cores, not cores of their own
        most = math.inf if blocks is None else blocks
        per_cube = max(vectors // max(cubes, 1), 1)
        self._cube = [bool(kind and kind.cube) and i < most for i in range(cubes)]
        self._vector = [False] * vectors
        for i in range(vectors if kind and kind.vector else 0):
            paired = (
                kind
                and kind.cube
                and i % per_cube < kind.vector
                and i // per_cube < most
            )
            self._vector[i] = bool(paired) if kind and kind.cube else i < most
        first = "cube cores (AIC)" if soc.split else "AI cores"
        parts = [f"{sum(self._cube)} of {cubes} {first}"]
        parts += [f"{sum(self._vector)} of {vectors} vector cores (AIV)"] * bool(
            vectors
        )
        self.caption = (
            "\n".join(parts) if cubes else f"The cores of {soc.name} are not known"
        )
        self.setAccessibleDescription(self.caption)
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(220, 130)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height() + 2
        hues = [QColor(colours.series[0]), QColor(colours.series[1])]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            captions = self.caption.splitlines()
            for index, text in enumerate(captions):
                if self._cube:
                    swatch = QRectF(1, index * line + 4, 10 if index else 14, 10)
                    _draw_core(painter, swatch, hues[index], True, round_=bool(index))
                painter.setPen(colours["text"])
                area = QRectF(22, index * line, self.width() - 22, line)
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
            if self._cube:
                self._draw_chip(painter, len(captions) * line + _GAP, hues)

    def _draw_chip(self, painter: QPainter, top: float, hues: list[QColor]) -> None:
        count = len(self._cube)
        per_cube = math.ceil(len(self._vector) / count)

        def cell_for(columns: int) -> float:
            rows = math.ceil(count / columns)
            return min(self.width() / columns, (self.height() - top) / rows / 1.3)

        even = [columns for columns in range(1, count + 1) if count % columns == 0]
        columns = max(even, key=lambda n: (min(cell_for(n), _LARGEST_CELL), n))
        cell = min(cell_for(columns), _LARGEST_CELL + _GAP)
        side = cell - _GAP
        for index, used in enumerate(self._cube):
            x, y = index % columns * cell + 1, top + index // columns * cell * 1.3
            _draw_core(painter, QRectF(x, y, side, side * 0.62), hues[0], used)
            own = self._vector[index * per_cube : (index + 1) * per_cube]
            for slot, in_use in enumerate(own):
                size = side / 2 - 1
                left = x + slot * (size + 2) if per_cube > 1 else x + size / 2
                box = QRectF(left, y + side * 0.62 + 2, size, size)
                _draw_core(painter, box, hues[1], in_use, round_=True)


def _draw_core(
    painter: QPainter, box: QRectF, hue: QColor, used: bool, round_: bool = False
) -> None:
    painter.setPen(QPen(hue if used else theme.colours()["muted"], 1 if used else 0.6))
    painter.setBrush(hue if used else Qt.BrushStyle.NoBrush)
    radius = box.width() / 2 if round_ else 2
    painter.drawRoundedRect(box, radius, radius)
