import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.opinfo.samples import problems_of, section_of, variant_label

from opscope.base import InputError
from opscope.opinfo.editing._new_ops import (
    TEMPLATES,
    op_from_template,
    ops_from_msopgen,
)
from opscope.opinfo.ini._ops import read_op


def imported(folder, data):
    (folder / "op.json").write_text(data if isinstance(data, str) else json.dumps(data))
    return ops_from_msopgen(folder / "op.json")


@pytest.mark.parametrize("template", TEMPLATES)
def test_templates_are_clean(template):
    text = op_from_template(template, "MyOp")
    assert (section_of(text).name, problems_of(text)) == ("MyOp", ())


def test_msopgen_aliases_sets_and_repeats(tmp_path):
    description = {
        "op": "GatherRows",
        "input_desc": [
            {"name": "x", "type": ["fp16", "float"], "format": ["ND"]},
            {"name": "i", "type": "IndexNumberType", "param_type": "optional"},
            {"name": "m", "type": ["I8_Default", "F16_FracNZ"]},
        ],
        "output_desc": [{"name": "y", "type": ["bf16"], "format": ["NCHW", "NHWC"]}],
        "attr": [
            {"name": "axes", "type": "list_int", "default_value": [1, 2]},
            {"name": "how", "type": "string", "default_value": "sum"},
            {"name": "keep", "type": "bool", "default_value": False},
        ],
    }
    text = imported(tmp_path, [description])
    op = read_op(section_of(text))
    assert problems_of(text) == ()
    assert (
        variant_label(op, 1)
        == "x float32 ND, i int64 ND, m float16 FRACTAL_NZ, y bfloat16 NHWC"
    )
    assert [(a.fields["type"], a.fields["defaultValue"]) for a in op.attrs] == [
        ("listInt", "[1,2]"),
        ("str", "sum"),
        ("bool", "false"),
    ]
    assert op.kernel_file == "gather_rows"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ('[{"op":\n}]', "op.json:2: not JSON"),
        ({"name": "package"}, "not msopgen's JSON"),
        ({"op": "A]\n[B"}, "C identifier"),
        ({"op": "A", "input_desc": [{"name": "x", "type": "fp17"}]}, "dtype 'fp17'"),
    ],
)
def test_bad_json(tmp_path, data, words):
    with pytest.raises(InputError, match=words):
        imported(tmp_path, data)


WORDS = st.sampled_from(["x", "fp16", "ND", "int", "", None, 1, True])
FIELDS = st.sampled_from(["name", "type", "format", "param_type", "default_value"])
RECORDS = st.lists(st.dictionaries(FIELDS, WORDS | st.lists(WORDS, max_size=2))) | WORDS


@given(RECORDS, RECORDS)
def test_any_description_gives_an_op_or_a_message(tmp_path, ports, attrs):
    with contextlib.suppress(InputError):
        text = imported(tmp_path, {"op": "A", "input_desc": ports, "attr": attrs})
        assert section_of(text).name == "A"
