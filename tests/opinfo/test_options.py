import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.opinfo.samples import applied

from opscope.opinfo import compile_options
from opscope.opinfo._compile_options import OPTIONS_FILE, lint_options
from opscope.socs import find_soc


def options_for(folder, text, soc="Ascend910B3"):
    (folder / "build_out/autogen").mkdir(parents=True, exist_ok=True)
    (folder / "build_out/autogen" / OPTIONS_FILE).write_text(text)
    found = compile_options(folder / "op_kernel/add.cpp", "Add", find_soc(soc))
    return [(option.text, option.line) for option in found]


def test_generic_options_follow_specific_ones(tmp_path):
    text = "Add,,-d\nAdd,Ascend910B1;Ascend310P3,-b;-c\nall,,-a\nMul,,-x\n"
    assert options_for(tmp_path, text) == [("-a", 3), ("-b", 2), ("-c", 2), ("-d", 1)]
    assert options_for(tmp_path, text, "ascend310b") == [("-a", 3), ("-d", 1)]


def test_later_lines_replace_earlier_ones(tmp_path):
    text = "ALL,,-a\nALL,ascend310p1,-b\nAdd,ascend910b1,-c\nAdd,ascend910b4,-d\n"
    assert options_for(tmp_path, text) == [("-d", 4)]


def test_ascend910b_selects_the_older_chip(tmp_path):
    assert options_for(tmp_path, "Add,ascend910b,-g\n") == []
    assert options_for(tmp_path, "Add,ascend910b,-g\n", "Ascend910A") == [("-g", 1)]


def test_no_file_means_no_options(tmp_path):
    (tmp_path / "op_host").mkdir()
    assert compile_options(tmp_path, "Add", find_soc("ascend910b")) == ()


@pytest.mark.parametrize(
    ("text", "finding", "fixed"),
    [
        ("Add,,-Wl,-z\n", "1 error field-count", None),
        ("Add,,-g\n\n", "2 error field-count", "Add,,-g\n"),
        ("# 调试\nAdd,,-g", "1 error field-count", "Add,,-g"),
        ("add,,-g\n", "1 warning unknown-op", "Add,,-g\n"),
        ("Sub,,-g\n", "1 warning unknown-op", None),
        ("Add,ascend910b1,-g\nAdd,ascend910b2,-O0\n", "2 warning replaced", None),
        ("ALL,ascend910b1,-g\nall,ascend310p3,-O0\n", "2 warning all-erased", None),
        ("Add,ascend910b,-g\n", "1 warning soc-name", "Add,Ascend910B1,-g\n"),
        ("Add,ascend310p,-g\n", "1 warning soc-name", "Add,Ascend310P3,-g\n"),
        ("Add,ascend999,-g\n", "1 warning soc-name", None),
        ("Add, ascend910b1, -g\n", "1 warning spaces", "Add,ascend910b1,-g\n"),
        ("Add,,-g;\n", "1 warning empty-option", "Add,,-g\n"),
        ("\ufeffAdd,,-g\n", "1 warning bom", "Add,,-g\n"),
    ],
)
def test_faults(text, finding, fixed):
    (problem,) = lint_options(text, None, ["Add"])
    assert f"{problem.line} {problem.severity} {problem.rule}" == finding
    assert (problem.fix and applied(text, problem.fix.edits)) == fixed


@pytest.mark.parametrize("text", ["", "ALL,,-g\r\nAdd,kirinx90,-mllvm -x;-O0\r\n"])
def test_clean_files(text):
    assert lint_options(text, None, ["Add"]) == ()


@given(
    st.lists(st.sampled_from([*",,;\n #\ufeff", "ALL", "add", "ascend910b"])).map(
        "".join
    )
)
def test_any_text_gives_findings_whose_fixes_apply(text):
    for problem in lint_options(text, None, ["Add"]):
        assert not problem.fix or applied(text, problem.fix.edits) != text
