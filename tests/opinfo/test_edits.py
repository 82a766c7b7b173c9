import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.opinfo.samples import (
    CLEAN,
    applied,
    meaning,
    problems_of,
    section_of,
    variant_label,
)

from opscope.base import InputError
from opscope.opinfo.ini import _edits as edits
from opscope.opinfo.ini._ops import read_op
from opscope.opinfo.ini._syntax import IniDocument


def edited(text, operation, *args):
    return applied(text, operation(section_of(text), *args))


def op_after(operation, *args):
    text = edited(CLEAN, operation, *args)
    assert not [p for p in problems_of(text) if p.severity == "error"]
    return read_op(section_of(text))


def test_columns_change_across_all_ports():
    mask = op_after(edits.add_column).inputs[1]
    assert (mask.dtypes, mask.formats) == (
        ("bool", "uint8", "float16"),
        ("NCHW", "NHWC", "ND"),
    )
    op = op_after(edits.duplicate_column, 0)
    assert op.variant(0) == op.variant(1) != op.variant(2)
    op = op_after(edits.remove_columns, {0})
    assert variant_label(op, 0) == "x float32 ND, mask uint8 NHWC, y float32 ND"


def test_first_column_of_an_op_without_lists():
    text = "[A]\ninput0.name=x\ninput0.dtype=\noutput0.name=y"
    op = read_op(section_of(edited(text, edits.add_column)))
    assert variant_label(op, 0) == "x float16 ND, y float16 ND"


def test_removing_a_port_closes_the_gap():
    assert [p.name for p in op_after(edits.remove_port, "input0").inputs] == ["mask"]


def test_added_port_and_attribute_are_complete():
    op = op_after(edits.add_port, "input")
    assert (op.inputs[2].name, op.inputs[2].dtypes) == ("x1", ("float16", "float32"))
    assert [a.name for a in op_after(edits.add_attribute).attrs][-1] == "alpha"


def test_last_attribute_takes_the_list_with_it():
    text = edited(
        edited(CLEAN, edits.remove_attribute, "mode"), edits.remove_attribute, "axes"
    )
    assert "attr" not in text
    assert problems_of(edited(text, edits.add_attribute)) == ()


@pytest.mark.parametrize(
    ("operation", "args"),
    [
        (edits.set_value, ("opFile.value", "a\n[B]")),
        (edits.set_cell, ("input0.dtype", 0, "a,b")),
        (edits.remove_columns, ({0, 1},)),
        (edits.rename_attribute, ("mode", "axes")),
        (edits.rename_op, ("A]",)),
    ],
)
def test_edits_that_would_damage_the_file_are_refused(operation, args):
    with pytest.raises(InputError):
        operation(section_of(CLEAN), *args)


# An operation, its arguments, and the keys whose lines it may change or remove.
LISTS = tuple(
    f"{g}.{f}" for g in ("input0", "input1", "output0") for f in ("dtype", "format")
)
OPERATIONS = [
    (edits.set_value, ("attr_mode.defaultValue", "sum"), ("attr_mode.defaultValue",)),
    (edits.set_value, ("heavyOp.flag", "true"), ()),
    (edits.set_value, ("input1.valueDepend", "optional"), ()),
    (edits.set_value, ("opInterface.value", None), ("opInterface.value",)),
    (edits.set_cell, ("input1.dtype", 1, "int8"), ("input1.dtype",)),
    (edits.set_cell, ("input1.unknownshape_format", 0, "ND"), ()),
    (edits.add_column, (), LISTS),
    (edits.duplicate_column, (1,), LISTS),
    (edits.remove_columns, ({0},), LISTS),
    (edits.add_port, ("output",), ()),
    (edits.remove_port, ("input0",), ("input",)),
    (edits.add_attribute, (), ("attr.list",)),
    (edits.rename_attribute, ("mode", "how"), ("attr.list", "attr_mode")),
    (edits.remove_attribute, ("axes",), ("attr.list", "attr_axes")),
    (edits.rename_op, ("Mix",), ("[Blend]",)),
]


@st.composite
def as_people_save(draw):
    lines = []
    for number, line in enumerate(CLEAN.splitlines()):
        line = line.replace("=", draw(st.sampled_from(["=", " = ", "=\t"])))
        if "[" not in line:
            line = line.replace(",", draw(st.sampled_from([",", ", "])))
        lines.append(line + draw(st.sampled_from(["", "", " ", f" # 说明 {number}"])))
        lines += draw(st.sampled_from([[], [], [""], [f"; 注释 {number}"]]))
    other = CLEAN.replace("Blend", "Next").replace("=", "  =")
    return "\n".join(lines) + draw(st.sampled_from(["", "\n", "\n" + other]))


@given(as_people_save(), st.sampled_from(OPERATIONS))
def test_a_form_edit_touches_only_its_own_lines(text, case):
    operation, args, own = case
    result = edited(text, operation, *args)
    before, after = text.split("\n"), result.split("\n")
    last = IniDocument(text).sections[0].last_line
    kept = [
        line for n, line in enumerate(before) if n >= last or not line.startswith(own)
    ]
    remaining = iter(after)
    assert all(line in remaining for line in kept), list(difflib.ndiff(before, after))
    assert meaning(result)[0] == meaning(edited(CLEAN, operation, *args))[0]
    if (
        operation not in (edits.remove_port, edits.remove_attribute)
        and None not in args
    ):
        assert result.count("说明") == text.count("说明")
