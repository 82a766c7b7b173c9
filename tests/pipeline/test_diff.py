import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opscope.base import InputError
from opscope.pipeline import NO_LINE, diff_listings, make_listing
from opscope.pipeline.diff import _line_diff, _sequences

KERNEL = """\
#map = affine_map<(d0) -> (d0 + 1)>
func.func @f(%arg0: f32, %arg1: f32, %arg2: index) -> f32 {
  %0 = math.exp %arg0 : f32 loc(#loc1)
  %1 = math.exp %arg1 : f32 loc(fused["a (1).mlir":1:2, #loc1])
  %2 = affine.apply #map(%arg2)
  %3 = scf.for %arg3 = %2 to %2 step %2 iter_args(%arg4 = %0) -> (f32) {
    %5 = arith.divf %arg4, %1 : f32
    scf.yield %5 : f32
  } loc(#loc1)
  %4 = arith.subf %0, %1 : f32
  cf.assert %true, "100%d wrong"
  return %4 : f32
}
#loc1 = loc("k.mlir":3:4)
"""


def diff(old, new):
    return diff_listings(make_listing(old), make_listing(new))


def marked(result):
    """The marked words of each changed row, or the whole line if it stands alone."""
    rows = []
    for row in (row for change in result.changes for row in change):
        sides = []
        for listing, line, spans in zip(
            (result.left, result.right),
            (result.left_rows[row], result.right_rows[row]),
            result.marks(row),
            strict=True,
        ):
            text = "" if line == NO_LINE else listing.lines[line]
            sides.append([text[a:b] for a, b in spans] or text.strip())
        rows.append(tuple(sides))
    return rows


def test_names_aliases_and_locations_are_noise():
    renamed = re.sub(r"%(\d)", lambda m: f"%v{9 - int(m[1])}", KERNEL)
    renamed = renamed.replace("#map", "#map7").replace(":1:2", ":8:8")
    assert diff(KERNEL, renamed.replace("%arg", "%in")).changes == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("subf %0, %1", "subf %1, %0", (["%0", "%1"], ["%1", "%0"])),
        ("divf %arg4, %1", "divf %1, %arg4", (["%arg4", "%1"], ["%1", "%arg4"])),
        ("return %4", "return %3", (["%4"], ["%3"])),
        ("arith.subf", "arith.addf", (["arith.subf"], ["arith.addf"])),
        ("d0 + 1", "d0 + 2", (["1"], ["2"])),
        ("%d wrong", "%s wrong", (["d"], ["s"])),
        ("%true", "%false", (["%true"], ["%false"])),
    ],
)
def test_one_edit_is_one_marked_row(old, new, expected):
    assert marked(diff(KERNEL, KERNEL.replace(old, new))) == [expected]


def test_a_removed_region_does_not_mark_its_body():
    body = ["%0 = a.a %x", "scf.if %0 {", "  b.b %0", "}", "c.c %0, 1"]
    old = "\n".join(["scf.execute_region {", *(f"  {line}" for line in body), "}"])
    new = "\n".join(body).replace(", 1", ", 2")
    assert marked(diff(old, new)) == [
        ("scf.execute_region {", ""),
        (["1"], ["2"]),
        ("}", ""),
    ]


def test_an_op_that_leaves_a_region_shows():
    assert diff("a.a {\n  b.b\n  c.c\n}", "a.a {\n  b.b\n}\nc.c").counts() == (1, 1)


def test_operands_swapped_by_renaming_their_definitions():
    swapped = KERNEL.replace("%0 = math", "%x = math").replace("%1 = math", "%0 = math")
    rows = marked(diff(KERNEL, swapped.replace("%x", "%1")))
    assert (["%0", "%1"], ["%0", "%1"]) in rows


def test_a_swap_shows_even_if_both_definitions_changed():
    new = KERNEL.replace("math.exp", "math.log").replace("subf %0, %1", "subf %1, %0")
    assert marked(diff(KERNEL, new))[-1] == (["%0", "%1"], ["%1", "%0"])


def test_swapped_branch_targets():
    old = "func @f(%c) {\n  cf.cond_br %c, ^bb1, ^bb2\n^bb1:\n  a.a\n^bb2:\n  b.b\n}"
    new = old.replace("^bb1, ^bb2", "^bb2, ^bb1")
    assert marked(diff(old, new)) == [(["^bb1", "^bb2"], ["^bb2", "^bb1"])]


def test_a_moved_op_does_not_mark_its_users():
    lines = KERNEL.split("\n")
    lines.insert(2, lines.pop(4))
    apply = "%2 = affine.apply affine_map<(d0) -> (d0 + 1)>(%arg2)"
    assert marked(diff(KERNEL, "\n".join(lines))) == [("", apply), (apply, "")]


def program(ops, names):
    lines = [
        f"  %{names[n + 2]} = a.{op} %{names[a]}, %{names[b]}"
        for n, (op, a, b) in enumerate(ops)
    ]
    return "\n".join(
        [f"func.func @f(%{names[0]}: f32, %{names[1]}: f32) {{", *lines, "}"]
    )


@given(st.integers(0, 10_000))
def test_any_swap_shows_and_nothing_else(seed):
    rng = random.Random(seed)
    ops = [(rng.choice("xy"), *rng.sample(range(n + 2), 2)) for n in range(30)]
    names = rng.sample(range(32), 32)
    assert diff(program(ops, range(32)), program(ops, names)).changes == []
    at = rng.randrange(30)
    swapped = [*ops[:at], (ops[at][0], ops[at][2], ops[at][1]), *ops[at + 1 :]]
    result = diff(program(ops, range(32)), program(swapped, names))
    assert at + 1 in [result.right_rows[r] for c in result.changes for r in c]


@given(*[st.text('%^a0 ={}"\\\n\0#()', max_size=60)] * 2)
def test_any_two_texts_give_rows_for_all_their_lines(old, new):
    result = diff(old, new)
    for rows, side in (
        (result.left_rows, result.left),
        (result.right_rows, result.right),
    ):
        assert [n for n in rows if n != NO_LINE] == list(range(len(side.lines)))
    assert len(marked(result)) == sum(result.changed)
    assert diff(old, old).changes == []


@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5)), st.booleans())
def test_matching_in_pieces_covers_both_sides(monkeypatch, old, new, in_place):
    monkeypatch.setattr(_sequences, "MAX_PIECE", 2)
    runs = list(_sequences.match(old, new, in_place=in_place))
    assert [old[n] for _, ours, _ in runs for n in ours] == old
    assert [new[n] for _, _, theirs in runs for n in theirs] == new
    for same, ours, theirs in runs:
        assert not same or [old[n] for n in ours] == [new[n] for n in theirs]


@pytest.mark.parametrize("removed", [slice(0, 900), slice(700, 1900), slice(5, 6)])
def test_pieces_lose_no_match_around_a_large_removal(removed, monkeypatch):
    monkeypatch.setattr(_sequences, "MAX_PIECE", 100)
    old = random.Random(0).choices(range(12), k=2000)
    new = old.copy()
    del new[removed]
    assert sum(len(b) for same, _, b in _sequences.match(old, new) if same) == len(new)


def test_aliases_are_not_replaced_in_strings():
    text = '#m = 1\n!t = tensor<#m>\n"a.b"() {s = "#m !t", v = #m, w = #m.x} : !t\n'
    expected = '"a.b"() {s = "#m !t", v = 1, w = #m.x} : tensor<1>'
    assert make_listing(text).lines == [expected]


def test_the_line_limit(monkeypatch):
    monkeypatch.setattr(_line_diff, "MAX_DIFF_LINES", 5)
    with pytest.raises(InputError, match="pick one function"):
        diff(KERNEL, KERNEL)


def test_a_listing_keeps_each_ops_location():
    listing = make_listing(KERNEL)
    lines = {
        n: [(str(p.path), p.line) for p in at]
        for n, at in enumerate(listing.locations)
        if at
    }
    assert lines == {
        1: [("k.mlir", 3)],
        2: [("a (1).mlir", 1), ("k.mlir", 3)],
        4: [("k.mlir", 3)],  # the loop's is printed after its body
    }
    assert "loc" not in "".join(listing.lines)
