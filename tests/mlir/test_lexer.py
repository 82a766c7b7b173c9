import subprocess

import pytest

from opscope.base import Settings, find_tool
from opscope.mlir import LocationReader, strip_locations, unquote


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (r'"a\nb\tc"', "a\nb\tc"),
        (r'"say \"x\" \\22 \\"', 'say "x" \\22 \\'),
        (r'"\E6\A8\A1 \41\0a"', "模 A\n"),
        ('"模型 é 😀) loc("', "模型 é 😀) loc("),
    ],
)
def test_a_string_has_one_value_as_written_and_as_printed(written, value):
    printed = subprocess.run(
        [find_tool("iree-opt", Settings()), "--mlir-print-debuginfo"],
        input=f"module {{\n}} loc({written}:3:4)",
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    literal = printed.partition("= loc(")[2].rpartition(":3:4")[0]
    assert unquote(written) == unquote(literal) == value
    (place,) = LocationReader(printed).of_lines(printed.split("\n"))[0]
    assert (str(place.path), place.line, place.column) == (value, 3, 4)
    assert strip_locations(f"}} loc(fused[{literal}:3:4])") == "}"
