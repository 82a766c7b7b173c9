from tests.opinfo.samples import AICPU, CLEAN

from opscope.opinfo.editing._assist import complete, complete_option, explain_at
from opscope.opinfo.ini._syntax import IniDocument


def offered(before, text=CLEAN):
    document = IniDocument(text + before)
    typed, names = complete(document, len(document.lines), before)
    return typed, [name for name in names if name.startswith(typed)]


def test_only_absent_keys_of_the_right_side_are_offered():
    assert offered("input1.v") == (
        "input1.v",
        ["input1.valueDepend=", "input1.virtual="],
    )
    assert offered("output0.v")[1] == offered("opFile")[1] == []
    assert "input2.name=" in offered("input2")[1]
    assert offered("opInfo.work", AICPU)[1] == ["opInfo.workspaceSize="]


def test_values_complete_after_the_last_comma():
    assert offered("input2.dtype=int8, bf") == ("bf", ["bfloat16"])
    typed, names = complete_option("Add,Ascend310P1;310b2", [])
    assert (typed, "Ascend310B2" in names) == ("310b2", True)


def test_hover_explains_keys_and_variants():
    document = IniDocument(CLEAN)
    assert "required, optional, dynamic" in explain_at(document, 5, 3)
    assert "Variant 1\n-DDTYPE_X=float\n" in explain_at(document, 3, 24)
    assert explain_at(document, 1, 1) is None
