"""The stage list and the op-count plot with more stages than any one compile has."""

import random

import numpy as np
import pytest

STAGES = 3000
SPIKE = 1777


@pytest.fixture
def ops():
    rng = random.Random(0)
    ops = [rng.randrange(1, 3) for _ in range(STAGES)]
    ops[SPIKE] = 40
    return ops


@pytest.fixture
def panel(user, ops, tmp_path):
    log = tmp_path / "long.log"
    log.write_text(
        "".join(
            "// -----// IR Dump After P (p) //----- //\nmodule {\n  func.func @f() {\n"
            + "    test.op\n" * count
            + "  }\n}\n\n"
            for count in ops
        )
    )
    return user.open(log)


def test_the_list_has_the_changed_stages_and_one_asked_for(user, panel, ops):
    changed = [n for n in range(STAGES) if n == 0 or ops[n] != ops[n - 1]]
    assert [stage.index for stage in panel.stages.table.rows()] == changed
    hidden = max(set(range(STAGES)) - set(changed))
    panel.selection.select_stage(hidden)
    rows = panel.stages.table.rows()
    assert [stage.index for stage in rows] == sorted([*changed, hidden])
    assert panel.current_stage.index == hidden
    user.click(panel.stages.changed_only)
    assert len(panel.stages.table.rows()) == STAGES


def test_the_plot_keeps_a_spike_and_is_exact_when_zoomed(user, panel, ops):
    user.click(panel.toggles[panel.op_counts])
    canvas = panel.op_counts.plot.canvas
    curve = canvas.listDataItems()[list(panel.op_counts.counts).index("test")]
    edges, heights = curve.getOriginalDataset()
    assert (edges[0], edges[-1]) == (-0.5, STAGES - 0.5)
    assert (heights.min(), heights.max()) == (1, 40)
    assert abs(edges[heights.argmax()] - SPIKE) < 5

    canvas.setXRange(1500, 2000)
    edges, heights = curve.getOriginalDataset()
    drawn = heights[np.searchsorted(edges, range(1500, 2000)) - 1]
    assert drawn.tolist() == ops[1500:2000]
    assert (edges[0], edges[-1]) == (-0.5, STAGES - 0.5)
