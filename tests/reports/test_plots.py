import base64
import math

import numpy as np
from PySide6.QtGui import QImage

from opscope.base import Task
from opscope.reports._plots import CHART_HEIGHT, Sample, error_chart, heatmaps


def test_one_wrong_element_in_a_million_shows_where_it_is():
    golden = np.ones((1600, 640), np.float16)
    actual = golden.copy()
    actual[805, 631], actual[0, 0] = 3, np.nan
    *_, error = heatmaps(golden, actual, task=Task())
    image = QImage.fromData(base64.b64decode(error.png))
    assert (image.width(), image.height(), error.high) == (320, 160, 2)
    colours = {
        (x, y): image.pixelColor(x, y).name() for x in range(320) for y in range(160)
    }
    lit = {place: name for place, name in colours.items() if name != error.colours[0]}
    assert lit == {(315, 80): error.colours[-1], (0, 0): "#00e5ff"}


def test_a_long_chart_stays_small_and_keeps_its_one_failure():
    samples = [Sample(at, 0.0, True, "") for at in range(10_000)]
    samples[5000] = Sample(5000, math.inf, False, "wrong")
    chart = error_chart("", samples, len(samples), 5000)
    assert len(chart.points) < 300
    assert {y for _, y, _ in chart.points} == {0, CHART_HEIGHT}
    assert chart.points[-1] == (chart.marker, 0, samples[5000])


def test_nan_is_not_drawn_as_a_number():
    samples = [Sample(0, 0.5, True, "a"), Sample(1, math.nan, False, "b")]
    chart = error_chart("", samples, 2, None)
    (height,) = (y for _, y, sample in chart.points if sample.name == "b")
    assert [text for y, text in chart.ticks if y == height] == ["NaN/Inf"]
