"""However a log is cut, the run says so by its type."""

import random
import re

import pytest

HEADER = "// -----// IR Dump "
STYLES = {
    "after": ["--mlir-print-ir-after-all"],
    "before": ["--mlir-print-ir-before-all"],
    "changes": ["--mlir-print-ir-after-all", "--mlir-print-ir-after-change"],
}


@pytest.mark.parametrize("style", STYLES)
def test_an_ascend_log_cut_anywhere(style, compiled, run_tool, open_log, tmp_path):
    last = compiled("swiglu").commands[-1]
    flags = [*last.arguments, *STYLES[style], "--mlir-disable-threading"]
    log = run_tool("bishengir-compile", last.input, *flags, cwd=tmp_path).stderr
    assert open_log(log).ending == ""
    dumps = log[log.index(HEADER) : log.rindex("\n}\n") + 4]
    assert open_log(dumps).ending == ""
    starts = [found.start() for found in re.finditer(HEADER, dumps)]
    rng = random.Random(0)
    for start in [*rng.sample(starts[2:], 3), starts[-1]]:
        for past in (0, 1, 25, 200):  # between dumps, in a header, in a dump
            cut = log[: log.index(HEADER) + start + past]
            assert open_log(cut).ending == "cut", cut[-300:]


@pytest.mark.parametrize("tail", ["", "Killed\n"])
def test_a_log_of_any_passes_cut_in_a_header_or_a_dump(tail, open_log):
    dump = f"{HEADER}After P (p) //----- //\nmodule {{\n  a.b\n}}\n\n"
    assert open_log(dump * 2 + tail).ending == ""
    for length in range(8 if tail else 1, dump.index("}")):
        assert open_log(dump + dump[:length] + tail).ending == "cut", dump[:length]
    assert open_log(dump + dump[:50] + "\n" + dump).ending == ""
