import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.opinfo.samples import variant_label

from opscope.base import InputError
from opscope.opinfo import declares_ops, read_ops
from opscope.socs import find_soc

SOURCE = """\
#include "register/op_def_registry.h"
namespace ops {
class ScaleRowsV2 : public OpDef {
public:
    explicit ScaleRowsV2(const char* name) : OpDef(name)
    {
        this->Input("x")  // 输入
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_NCHW});
        Input("n").ParamType(VIRTUAL).DataTypeList({DT_INT64}).ValueDepend(OPTIONAL);
        this->Output("y").Follow("x").InitValue(0).OutputShapeDependOnCompute();
        this->Attr("eps").AttrType(OPTIONAL).Float(1e-5f);
        this->Attr("axes").AttrType(OPTIONAL).ListInt({0, -1});
        this->Attr("group").String();
        this->SetInferShape(ge::InferShape);
        this->AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
        OpAICoreConfig small;
        small.Input("x").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        small.DynamicFormatFlag(false).ExtendCfgInfo("opFile.value", "rows_small");
        this->AICore().AddConfig("ascend310p", small);
        this->MC2().HcclGroup("group");
    }
};
OP_ADD(ScaleRowsV2);
}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, soc=None):
        (tmp_path / "op.cpp").write_text(text, newline="")
        return read_ops(tmp_path / "op.cpp", soc=soc and find_soc(soc))

    return read


def source(body, before=""):
    return (
        f"{before}\nstruct A : public OpDef {{ A(const char *n) : OpDef(n) {{\n{body}\n"
        'AICore().AddConfig("ascend910b"); } };\nOP_ADD(A);\n'
    )


@pytest.mark.parametrize("text", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")])
def test_the_generated_description(read, text):
    found = read(text)
    (op,) = found.ops
    assert found.problems == ()
    assert declares_ops(found.path)
    assert (op.line, [port.line for port in op.ports]) == (3, [7, 11, 12])
    assert op.socs == ("ascend910b", "ascend310p")
    assert variant_label(op, 1) == "x float32 NCHW, n int64 ND, y float32 NCHW"
    info = json.loads(found.ops_info_json())["ScaleRowsV2"]
    assert (
        info["input1"].items() >= {"paramType": "optional", "virtual": "true"}.items()
    )
    assert info["output0"]["initValue"] == "0"
    assert info["attr_eps"]["defaultValue"] == "1e-05"
    assert info["attr_axes"]["defaultValue"] == "[0,-1]"
    assert info["attr_group"] == {
        "type": "str",
        "value": "all",
        "paramType": "required",
    }
    assert info["needCheckSupport"]["flag"] == "false"
    assert (op.kernel_file, op.mc2_contexts) == ("scale_rows_v2", ("mc2_context_0",))


def test_a_config_overrides_ports_and_has_its_own_flags(read):
    text = SOURCE.replace('Follow("x")', "DataTypeList({ge::DT_INT8})")
    op = read(text, "Ascend310P3").ops[0]
    assert (op.variant_count, op.kernel_file) == (1, "rows_small")
    assert "dynamicShapeSupport.flag" not in op.settings


def test_lists_make_a_cross_product(read):
    body = """Input("x").DataTypeList({DT_INT8, DT_BF16})
        .FormatList({FORMAT_ND, FORMAT_NC});
        Output("y").Follow("x", FollowType::DTYPE);"""
    op = read(source(body)).ops[0]
    assert (
        op.inputs[0].dtypes
        == op.outputs[0].dtypes
        == ("int8", "int8", "bfloat16", "bfloat16")
    )
    assert (op.inputs[0].formats, op.outputs[0].formats) == (
        ("ND", "NC") * 2,
        ("ND",) * 4,
    )


V = "std::vector<ge::DataType>"
PAIR = "{ge::DT_INT8, ge::DT_BF16}"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (f"#define T \\\n {PAIR}", ""),
        (f"static const {V} L = {PAIR};", f"auto T = {V}(L.begin(), L.end());"),
        ("constexpr int N = 2; auto I = DT_INT8;", f"{V} T(N, I); T[N - 1] = DT_BF16;"),
        ("", f"{V} T; for (auto t : {PAIR}) T.push_back(t);"),
        (
            "std::map<DataType, int> M = {{DT_BF16, 1}, {DT_INT8, 2}};",
            f"{V} T; for (const auto &[key, value] : M) T.emplace_back(key);",
        ),
        (
            "DataType L[] = {DT_BF16, DT_INT8};",
            f"{V} T; for (size_t i = 0; i < sizeof(L) / sizeof(L[0]); i++) "
            "T.insert(T.begin(), L[i]);",
        ),
        (
            f"{V} L = {{DT_BF16, DT_BOOL}};",
            f"{V} T; T.assign(1, DT_INT8); T.insert(T.end(), L.begin(), L.end() - 1);",
        ),
        (
            "",
            f"{V} T; for (int i = 0; i < 9; ++i) "
            f"{{ if (i > 1) break; T.push_back(i ? DT_BF16 : DT_INT8); }}",
        ),
        (
            f"void Fill({V} &v, auto t = DT_BF16) {{ v.push_back(t); }}",
            f"{V} T{{DT_INT8}}; Fill(T);",
        ),
        (
            f"void Spoil({V} v) {{ v.clear(); }}",
            f"{V} T = {PAIR}; Spoil(T); auto c = T; c.clear();",
        ),
        (
            f'const std::map<std::string, {V}> M = {{{{"a", {{}}}}, {{"b", {PAIR}}}}};',
            'auto T = M.find("b")->second;',
        ),
        (
            "struct R { DataType a; DataType b; }; R ROWS[] = {{DT_BOOL, DT_INT8}, "
            "{DT_BOOL, DT_BF16}};",
            f"{V} T; for (const auto &row : ROWS) T.push_back(row.b);",
        ),
        (
            f"class G {{ {V} v_; public: G({V} v) : v_(v) {{}} {V} Get() "
            f"{{ return v_; }} }};",
            f"G g({PAIR}); auto T = g.Get();",
        ),
        (
            "DataType Wide(DataType t) { switch (t) { case DT_INT4: return DT_INT8; "
            "default: return t; } }",
            f"{V} s = {{DT_INT4, DT_BF16}}, T; std::for_each(s.begin(), s.end(), "
            f"[&](DataType t) {{ T.push_back(Wide(t)); }});",
        ),
    ],
)
def test_ways_of_computing_a_list(read, before, body):
    found = read(source(body + 'Input("x").DataType(T);', before))
    assert found.problems == ()
    assert found.ops[0].inputs[0].dtypes == ("int8", "bfloat16")


def test_macros_and_helpers_of_a_project_header(read, tmp_path):
    (tmp_path / "ports.h").write_text(
        '#include "ports.h"\n'
        "#define PORT(KIND, NAME) this->KIND(#NAME).DataType({DT_BOOL})\n"
        'inline void Out(OpDef &op) { op.Output("y").DataType({DT_INT8}); }\n'
    )
    found = read(source("PORT(Input, x);\nOut(*this);", '#include "ports.h"'))
    assert [(p.name, p.line) for p in found.ops[0].ports] == [("x", 3), ("y", 1)]


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ('Input("x")\n.DataType(Supported());', 4, "Supported is not defined"),
        (
            f'{V} t = {PAIR}; if (Probe()) t.pop_back();\nInput("x").DataType(t);',
            4,
            "Probe",
        ),
    ],
)
def test_what_cannot_be_evaluated_is_named_and_never_guessed(read, body, line, words):
    found = read(source(body + 'Output("y").DataType({DT_INT8});'))
    assert {(p.severity, p.rule) for p in found.problems} == {
        ("warning", "not-evaluated")
    }
    assert any(p.line == line and words in p.message for p in found.problems)
    assert [port.dtypes for port in found.ops[0].ports] == [(), ("int8",)]


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        (", ge::FORMAT_NCHW", "", "10 error column-count"),
        ('"eps"', '"src"', "13 error reserved-name"),
        ('Follow("x")', 'Follow("w")', "12 error opdef"),
        ('"ascend910b"', '"Ascend910B1"', "17 warning soc-name"),
        ("OP_ADD(ScaleRowsV2);", "", "3 warning opdef"),
    ],
)
def test_findings_are_on_the_lines_of_the_source(read, old, new, finding):
    problems = read(SOURCE.replace(old, new)).problems
    assert finding in [f"{p.line} {p.severity} {p.rule}" for p in problems]


def test_a_source_with_gbk_comments(tmp_path):
    (tmp_path / "op.cpp").write_bytes(SOURCE.encode("gbk"))
    assert [port.line for port in read_ops(tmp_path / "op.cpp").ops[0].ports] == [
        7,
        11,
        12,
    ]


def test_lines_are_counted_through_comments_splices_and_wide_characters(read):
    body = """Comment("输入输出输入输出输入输出"); /* a
        b */ Input("x").DataType({DT_INT8}); Input("lo\\
ng").DataType({DT_INT8});
        Output("y").DataType({DT_INT8});"""
    ports = read(source(body)).ops[0].ports
    assert [(p.name, p.line) for p in ports] == [("x", 4), ("long", 4), ("y", 6)]


@pytest.mark.parametrize(
    ("before", "words"),
    [
        ("#ifdef WIDE\n#endif", "WIDE is taken to be undefined"),
        ("#if 1 +\n#endif", "cannot be evaluated"),
        ("#error no", "#error no is reached"),
    ],
)
def test_doubts_of_the_preprocessor_are_named(read, before, words):
    (problem,) = read(source('Input("x").DataType({DT_INT8});', before)).problems
    assert (problem.line, problem.rule) == (1, "not-evaluated")
    assert words in problem.message


def test_an_error_of_an_opdef_says_what_opbuild_does(read):
    (problem,) = read(SOURCE.replace(", ge::FORMAT_NCHW", "")).problems[:1]
    assert problem.message.endswith(
        "has 2: opbuild needs lists of one length, and generates no dtypes otherwise"
    )


def test_an_aicpu_opdef(read):
    body = (
        'Input("x").ParamType(DYNAMIC).DataType({DT_FLOAT}); AICPU().ComputeCost("7");'
    )
    op = read(source(body).replace('AICore().AddConfig("ascend910b");', "")).ops[0]
    assert op.is_aicpu
    assert (op.inputs[0].param_type, op.settings["opInfo.computeCost"]) == (
        "dynamic",
        "7",
    )


DOUBLING = "#define M0 x x\n" + "".join(
    f"#define M{n + 1} M{n} M{n}\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("int main() {}", "no class derived from OpDef"),
        (source("F();", "void F() { F(); }"), "does not finish"),
        (source("for (;;) {}"), "does not finish"),
        (source("M40;", DOUBLING), "expand to over"),
    ],
)
def test_refusals(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@given(
    st.integers(0, len(SOURCE)),
    st.integers(0, 40),
    st.sampled_from(
        [*'{}()";.,<#', "", "\n#if\n", "\n#define\n", "{{1}}", "this", "1"]
    ),
)
def test_any_damage_gives_ops_or_a_message(read, start, length, piece):
    with contextlib.suppress(InputError):
        found = read(SOURCE[:start] + piece + SOURCE[start + length :])
        assert found.ops or found.problems


def test_an_op_that_is_added_under_an_alias(read):
    text = source('Input("x").DataType({DT_INT8});')
    found = read(text.replace("OP_ADD(A)", "using Abs = A; OP_ADD(Abs)"))
    assert ([op.name for op in found.ops], found.problems) == (["Abs"], ())


def test_the_config_methods_of_older_releases(read):
    old = 'small.AsyncFlag(false).RangeLimitValue("limited").Dynamic'
    found = read(SOURCE.replace("small.Dynamic", old), "ascend310p")
    settings = found.ops[0].settings
    assert (settings["async.flag"], settings["rangeLimit.value"]) == (
        "false",
        "limited",
    )
