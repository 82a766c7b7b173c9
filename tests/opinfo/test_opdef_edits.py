from pathlib import Path

import pytest

from opscope.base import InputError, Task
from opscope.opinfo import IniDocument, edit_opdef, generate_ini, variants_sheet

PATH = Path("demo_def.cpp")
SOURCE = """static const std::vector<ge::DataType> TYPES = {ge::DT_FLOAT16, ge::DT_FLOAT};
class Demo : public OpDef {
public:
  explicit Demo(const char* name) : OpDef(name) {
    this->Input("x")
        .DataType({DT_FLOAT16,  // 半精度, {kept}
                   DT_FLOAT})
        .Format({ge::FORMAT_ND,ge::FORMAT_ND});
    this->Input("w").DataType(TYPES); this->Input("b").DataType({ge::DT_INT8, ge::DT_BOOL});
    this->Output("y").DataType(TYPES);
    this->Output("z").Follow("x");
    OpAICoreConfig old;
    old.Input("b").DataType({ge::DT_INT16, ge::DT_INT32});
    this->AICore().AddConfig("ascend910b").AddConfig("ascend310p", old);
  }
};
OP_ADD(Demo);
"""  # noqa: E501


def sheet_of(text):
    ini = generate_ini(text, PATH, task=Task()).files["ascend910b"]
    return variants_sheet(IniDocument(ini.text).sections[0])


def changed(change, text=SOURCE):
    result = edit_opdef(text, PATH, "ascend910b", "Demo", change, task=Task())
    starts = [0, *(i + 1 for i, letter in enumerate(text) if letter == "\n")]
    for edit in reversed(result.edits):
        start = starts[edit.line - 1] + edit.column - 1
        text = (
            text[:start]
            + edit.text
            + text[starts[edit.end_line - 1] + edit.end_column - 1 :]
        )
    return text, result.also


def typed(row, column, value, text=SOURCE):
    sheet = sheet_of(text)
    edit = sheet.cell(sheet.rows.index(row), column).edit
    return changed(lambda section: edit(section, value), text)


def pressed(title, column, text=SOURCE):
    (command,) = (each for each in sheet_of(text).commands if each.title == title)
    return changed(lambda section: command.change(section, 0, column), text)[0]


@pytest.mark.parametrize(
    ("row", "value", "old", "new"),
    [
        ("in x · dtype", "bfloat16", " DT_FLOAT})", " DT_BF16})"),
        ("in x · format", "FRACTAL_NZ", ",ge::FORMAT_ND}", ",ge::FORMAT_FRACTAL_NZ}"),
        ("in b · dtype", "int64", "DT_BOOL", "DT_INT64"),
        (
            "in b · format",
            "NCHW",
            "DT_BOOL})",
            "DT_BOOL}).Format({ge::FORMAT_ND, ge::FORMAT_NCHW})",
        ),
    ],
)
def test_a_cell_changes_only_its_own_bytes(row, value, old, new):
    assert typed(row, 1, value)[0] == SOURCE.replace(old, new)


def test_a_shared_list_is_changed_where_it_is_written_and_that_is_said():
    text, also = typed("in w · dtype", 0, "int8")
    assert text == SOURCE.replace("{ge::DT_FLOAT16,", "{ge::DT_INT8,")
    assert also == ("the dtype of y", "the config for ascend310p")


@pytest.mark.parametrize("column", [0, 1])
def test_a_column_comes_and_goes_in_every_config_that_shares_it(column):
    wider = pressed("Duplicate", column)
    generated = generate_ini(wider, PATH, task=Task())
    assert not [p for p in generated.problems if p.severity == "error"]
    types = ["int16", "int32"]
    types.insert(column, types[column])
    assert f"input2.dtype={','.join(types)}\n" in generated.files["ascend310p"].text
    assert pressed("Remove", column, wider) == SOURCE
    assert "半精度, {kept}" in pressed("Remove", column)


def test_what_is_not_written_as_a_list_is_refused():
    with pytest.raises(InputError, match="dtype of z is not written out"):
        typed("out z · dtype", 0, "int8")
    with pytest.raises(InputError, match="CANN has no DT_FLOAT61"):
        typed("in x · dtype", 0, "float61")
    crossed = SOURCE.replace(
        '("b").DataType({ge::DT_INT8', '("b").DataTypeList({ge::DT_INT8'
    )
    with pytest.raises(InputError, match="in the text"):
        pressed("Remove", 0, crossed)
