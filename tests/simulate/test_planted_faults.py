"""A fault that is planted from some pass onward is pinned on that pass."""

import pytest
from tests.simulate.planting import planted_log, replacing, without_flags

SYNC = "hivm-graph-sync-solver"
FAULTS = {
    "dropped tail": (
        "bias_softmax",
        "hivm-flatten-ops",
        replacing(r"\+ 100, 4\)", "+ 99, 4)"),
        None,
    ),
    "dropped tile on tensors": (
        "bias_softmax",
        "hivm-clone-tensor-empty",
        replacing(r"-s0 \+ 25", "-s0 + 24"),
        None,
    ),
    "wrong op": (
        "bias_softmax",
        "convert-hfusion-to-hivm",
        replacing("hir.vadd", "hir.vsub"),
        None,
    ),
    "wrong named op": (
        "layer_norm",
        "hfusion-reorder-ops",
        replacing("binary_fn<sub>", "binary_fn<add>"),
        None,
    ),
    "slightly wrong polynomial": (
        "gelu_erf",
        "hfusion-normalize-ops",
        replacing(r"5\.000000e-01", "5.001000e-01"),
        None,
    ),
    "wrong rounding mode": (
        "quantize",
        "one-shot-bufferize",
        replacing("round_mode = <trunc>", "round_mode = <rint>"),
        None,
    ),
    "overlapping buffers": (
        "bias_softmax",
        "hivm-plan-memory",
        replacing("constant 2016 ", "constant 1984 "),
        None,
    ),
    "overrun of the tensor": (
        "bias_softmax",
        "hivm-mark-stride-align",
        replacing(r"-s0 \+ 25\)>(\n(?:.*\n)*?.*)\+ 100, 4\)", r"-s0 + 26)>\1+ 104, 4)"),
        "out-of-bounds",
    ),
    "overrun of a buffer": (
        "bias_softmax",
        "hivm-set-buffer-size",
        replacing("8928xi8", "4096xi8"),
        "out-of-bounds",
    ),
    "buffer past the end of UB": (
        "bias_softmax",
        "hivm-plan-memory",
        replacing("constant 64544 ", "constant 196000 "),
        "out-of-bounds",
    ),
    "lost load": (
        "bias_softmax",
        "hivm-infer-mem-scope",
        replacing(r" *hivm\.hir\.load .*\n", "", count=1),
        "uninitialized",
    ),
    "no flag after the load": (
        "bias_softmax",
        SYNC,
        without_flags("MTE2", "V"),
        "race",
    ),
    "no flag before the store": (
        "layer_norm",
        SYNC,
        without_flags("V", "MTE3"),
        "race",
    ),
    "no flag for the next tile": ("long_sum", SYNC, without_flags("V", "MTE2"), "race"),
    "no flag after the cube": ("dot_exp", SYNC, without_flags("M", "FIX"), "race"),
    "lost set_flag": (
        "bias_softmax",
        SYNC,
        without_flags("V", "MTE3", "set"),
        "deadlock",
    ),
    "lost signal between cores": (
        "dot_exp",
        "hivm-split-mix-kernel",
        replacing(r" *hivm\.hir\.sync_block_set.*\n", ""),
        "deadlock",
    ),
    "no signals between cores": (
        "dot_exp",
        "hivm-split-mix-kernel",
        replacing(r" *hivm\.hir\.sync_block_(set|wait).*\n", ""),
        "race",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_pinned_on_its_pass(check_text, compiled, fault):
    name, pass_name, edit, hazard = FAULTS[fault]
    log = planted_log(compiled(name), pass_name, edit, keep=2)
    report = check_text(log, "dumps.log").to_json()
    assert report["first_wrong_pass"] == pass_name
    verdicts = [stage["verdict"] for stage in report["stages"]]
    assert verdicts[:4] == ["match"] * 3 + ["fault" if hazard else "mismatch"]
    blamed = [h for h in report["hazards"] if h["pass"]]
    assert [h["kind"] for h in blamed[:1]] == [hazard] * bool(hazard)
    assert {h["pass"] for h in blamed} <= {pass_name}


def test_provenance_of_a_dropped_tail(check_text, compiled):
    name, pass_name, edit, _ = FAULTS["dropped tail"]
    result = check_text(planted_log(compiled(name), pass_name, edit, 2), "dumps.log")
    (provenance,) = result.simulation.provenance
    assert provenance.writer((99, 0)) is None
    assert provenance.writer((98, 999))
    # Tiles of 4 rows go round the 8 cores, so row 42 is in core 2's second tile.
    site = provenance.writer((42, 7))
    assert (site.op, site.core, site.iteration) == (
        "hivm.hir.store",
        "vector core 2",
        (8,),
    )
    tiling = result.outputs[0].context.tiling
    assert tiling.cores == 8
    assert tiling.tile_edges == {0: (*range(0, 100, 4), 99)}
