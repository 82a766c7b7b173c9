import json

import pytest
from tests.ascendc.kernels import inspect, values, write
from tests.ascendc.operators import BRANCHES, PORTS, operator

from opscope.ascendc import audit_operator, explain_key
from opscope.base import InputError, Task
from opscope.case import Case
from opscope.opinfo import read_ops

DTYPE = "auto dt = context->GetInputDesc(0)->GetDataType();"
SIZE = "int64_t n = context->GetInputShape(0)->GetStorageShape().GetShapeSize();"
TEMPLATE = """
ASCENDC_TPL_ARGS_DECL(Demo, ASCENDC_TPL_UINT_DECL(MODE, 2, ASCENDC_TPL_UI_LIST, 0, 1, 2));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(MODE, ASCENDC_TPL_UI_LIST, 0, 1)));
template <int MODE>"""  # noqa: E501


def audit(folder, **choices):
    return audit_operator(Case(folder).changed(**choices), task=Task())


def found(folder):
    return [(p.severity, p.rule) for p in audit(folder).problems]


def test_a_right_operator_has_no_problem_and_is_checked_whole(tmp_path):
    result = audit(operator(tmp_path))
    assert (result.problems, result.unchecked) == ((), ())
    assert result.keys == {"ascend910b": (1, 2)}


SETS_3_FOR_BF16 = {
    "chain": (
        "",
        DTYPE + "if (dt == ge::DT_FLOAT16) context->SetTilingKey(1);"
        "else if (dt == ge::DT_FLOAT) context->SetTilingKey(2);"
        "else context->SetTilingKey(3);",
    ),
    "switch": (
        "#define KEY_BF 3\nenum Keys { HALF = 1, FULL };",
        DTYPE
        + "uint64_t key = 0; switch (dt) { case ge::DT_FLOAT16: key = HALF; break;"
        "case ge::DT_FLOAT: key = FULL; break; default: key = KEY_BF; }"
        "context->SetTilingKey(key);",
    ),
    "map": (
        "const std::map<ge::DataType, uint64_t> KEYS = "
        "{{ge::DT_FLOAT16, 1}, {ge::DT_FLOAT, 2}, {ge::DT_BF16, 3}};",
        DTYPE + "auto it = KEYS.find(dt);"
        'OP_CHECK_IF(it == KEYS.end(), OP_LOGE(c, "no"), return ge::GRAPH_FAILED);'
        "context->SetTilingKey(it->second);",
    ),
    "out-parameter": (
        "constexpr int BASE = 1; void Pick(ge::DataType t, uint64_t& key) {"
        "key = BASE + (t == ge::DT_FLOAT) + 2 * (t == ge::DT_BF16); }",
        DTYPE + "uint64_t key; Pick(dt, key); context->SetTilingKey(key);",
    ),
    "class": (
        "class T { public: T(gert::TilingContext* c) : context_(c) {}"
        "ge::graphStatus Go(); gert::TilingContext* context_; int key_{0}; };"
        "ge::graphStatus T::Go() { auto t = context_->GetOutputDesc(0)->GetDataType();"
        "key_ = t == ge::DT_BF16 ? 3 : 1; context_->SetTilingKey(key_);"
        "return ge::GRAPH_SUCCESS; }",
        "T tiler{context}; return tiler.Go();",
    ),
}


@pytest.mark.parametrize("style", SETS_3_FOR_BF16)
def test_a_dtype_whose_key_the_kernel_lacks(tmp_path, style):
    helpers, tiling = SETS_3_FOR_BF16[style]
    (problem,) = audit(operator(tmp_path, helpers=helpers, tiling=tiling)).problems
    assert (problem.severity, problem.message) == (
        "error",
        "Demo accepts bfloat16 (variant 2), for which the tiling function sets key 3, "
        "and the kernel has keys 1 and 2 only",
    )
    third = BRANCHES + "if (TILING_KEY_IS(3)) { Run<bfloat16_t>(x, y); }"
    assert not found(operator(tmp_path, helpers=helpers, tiling=tiling, body=third))


@pytest.mark.parametrize(
    ("tiling", "expected"),
    [
        (SIZE + "context->SetTilingKey(n > 4096 ? 7 : 1);", "error key-missing"),
        (
            SIZE + "int k = 7; if (n < 9) k = 1; context->SetTilingKey(k);",
            "error key-missing",
        ),
        ("context->SetTilingKey(Hidden() ? 7 : 1);", "warning key-missing"),
        ("context->SetBlockDim(8);", "error key-missing"),
        (
            DTYPE + "if (dt == ge::DT_BF16) return ge::GRAPH_FAILED;"
            "context->SetTilingKey(dt == ge::DT_BF16 ? 3 : 1);",
            "error dtype-refused",
        ),
        # None of these can set a key that is not built, or else nobody can tell.
        (DTYPE + "context->SetTilingKey(dt == ge::DT_INT8 ? 7 : 1);", ""),
        (
            SIZE + "int m = n > 9 ? 1 : 2, k = 7; if (m == 1) k = 1;"
            "else if (m == 2) k = 2; context->SetTilingKey(k);",
            "",
        ),
        (
            SIZE
            + "int k = n > 9 ? 0 : 2; if (n > 9) k += 1; context->SetTilingKey(k);",
            "",
        ),
        ("P p; p.a.k = 1; p.b.k = 7; context->SetTilingKey(p.a.k);", ""),
        ("P a, b; a.k = 1; b.k = 7; context->SetTilingKey(a.k);", ""),
        ("uint64_t k = 7; Elsewhere(k); context->SetTilingKey(k);", ""),
        ("uint64_t k = 7; auto& r = k; r = 1; context->SetTilingKey(k);", ""),
        ("context->SetTilingKey(7); Elsewhere(context);", ""),
        ("int k = 7; for (int i = 0; i < 6; ++i) k--; context->SetTilingKey(k);", ""),
        ("return Registry::GetInstance().DoTilingImpl(context);", ""),
    ],
)
def test_a_key_is_reported_only_as_surely_as_it_is_set(tmp_path, tiling, expected):
    problems = found(operator(tmp_path, tiling=tiling))
    assert [" ".join(problem) for problem in problems] == [expected] * bool(expected)


def test_template_values_are_held_against_the_selection_and_the_branches(tmp_path):
    def check(mode, body):
        tiling = DTYPE + f"context->SetTilingKey(GET_TPL_TILING_KEY({mode}));"
        return audit(
            operator(tmp_path, head=TEMPLATE, body=body, tiling=tiling)
        ).problems

    first = "if constexpr (MODE == 0) { Run(x, y); }"
    assert not check("dt == ge::DT_FLOAT", first + "else { Run(x, y); }")
    assert "a key with MODE=2" in check("dt == ge::DT_FLOAT ? 2 : 0", first)[0].message
    (problem,) = check("dt == ge::DT_FLOAT", first)
    assert "float32 (variant 1)" in problem.message
    assert "no branch for key 1 (MODE=1)" in problem.message


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ("{ /* TODO */ }", [("error", "empty-branch")]),
        (
            "{\n#if ORIG_DTYPE_X == DT_FLOAT16\nRun(x, y);\n#endif\n}",
            [("error", "empty-branch")],
        ),
        ("{ Run(x, y); } else if (TILING_KEY_IS(9)) {}", [("warning", "empty-branch")]),
        ("{ return; }", []),
        ("{ } Finish(x, y);", []),
    ],
)
def test_an_empty_branch(tmp_path, second, expected):
    body = "if (TILING_KEY_IS(1)) { Run(x, y); } else if (TILING_KEY_IS(2)) " + second
    assert found(operator(tmp_path, body=body)) == expected


@pytest.mark.parametrize(
    ("change", "rule", "words"),
    [
        (
            {"ports": PORTS.replace("x,", "x, GM_ADDR bias,")},
            "entry-arguments",
            "does not declare bias",
        ),
        (
            {"ports": "GM_ADDR x, GM_ADDR y, GM_ADDR tiling"},
            "entry-arguments",
            "lacks workspace",
        ),
        (
            {"ports": "GM_ADDR yGm, GM_ADDR xGm, GM_ADDR w, GM_ADDR t"},
            "entry-order",
            "yGm gets x",
        ),
        ({"entry": "demo_kernel"}, "entry-name", "but this is demo_kernel"),
        ({"stem": "other", "entry": "demo"}, "file-name", "looks for demo.cpp"),
        (
            {"name": "FoldQKGrad", "stem": "fold_qk_grad"},
            "runtime-name",
            "fold_q_k_grad.json",
        ),
    ],
)
def test_the_entry_is_held_against_the_opdef(tmp_path, change, rule, words):
    (problem,) = audit(operator(tmp_path, **change)).problems
    assert problem.rule == rule
    assert words in problem.message
    assert problem in inspect(tmp_path, first_variant=True).keyset.problems


def binaries(*dtypes):
    entries = [
        {
            "bin_filename": f"Demo_{dtype}",
            "inputs": [{"name": "x", "dtype": dtype}],
            "outputs": [{"name": "y", "dtype": dtype}],
        }
        for dtype in dtypes
    ]
    listed = json.dumps({"op_type": "Demo", "op_list": entries})
    return {"op_host/config/ascend910b/demo_binary.json": listed}


def test_a_binary_list_keeps_the_opdefs_numbers_and_is_checked(tmp_path):
    operator(tmp_path, files=binaries("int8", "float32", "float16"))
    (op,) = read_ops(tmp_path / "op_host/demo.cpp").ops
    for number in range(3):
        assert inspect(tmp_path, variant=number).kernel.variant.tensors == op.variant(
            number
        )
    assert inspect(tmp_path, variant=1).kernel.variant.binary_name == "Demo_float32"
    assert "no binary" in explain_key(inspect(tmp_path, variant=2).keyset, 1).reason
    stray, missing = (problem.message for problem in audit(tmp_path).problems)
    assert "no variant of Demo is int8" in stray
    assert "accepts bfloat16 (variant 2), but this list builds no binary" in missing


def test_both_commands_take_the_same_config_when_no_soc_is_named(tmp_path):
    configs = """OpAICoreConfig old; old.Input("x").DataType({ge::DT_INT8});
        old.Output("y").DataType({ge::DT_INT8}); this->AICore().AddConfig("ascend310p", old);
        this->AICore().AddConfig("ascend910b");"""  # noqa: E501
    operator(tmp_path, configs=configs)
    (op,) = read_ops(tmp_path / "op_host/demo.cpp").ops
    assert inspect(tmp_path, variant=0).kernel.variant.tensors == op.variant(0)


def test_an_ini_that_has_drifted_from_the_opdef(tmp_path):
    ini = "[Demo]\n" + "".join(
        f"{side}0.name={name}\n{side}0.dtype=float16\n{side}0.format=ND\n"
        f"{side}0.paramType=required\n"
        for side, name in (("input", "x"), ("output", "y"))
    )
    operator(tmp_path, files={"build_out/autogen/aic-ascend910b-ops-info.ini": ini})
    assert ("warning", "ini-differs") in found(tmp_path)


def test_nothing_is_built_on_a_soc_that_is_not_declared(tmp_path):
    keyset = inspect(operator(tmp_path), "Ascend310P3").keyset
    assert not keyset.keys
    assert keyset.rejected
    assert "not declared for ascend310p" in explain_key(keyset, 1).reason
    write(
        tmp_path,
        {"op_host/more.cpp": "REGISTER_OP_AICORE_CONFIG(Demo, ascend310p, f);"},
    )
    assert values(inspect(tmp_path, "Ascend310P3")) == [1, 2]


def test_ascend910b_names_two_chips(tmp_path):
    series = inspect(operator(tmp_path), "Ascend910B")
    operator(tmp_path, configs='this->AICore().AddConfig("ascend910");')
    old = inspect(tmp_path, "Ascend910B")
    assert (series.soc.short_name, old.soc.short_name) == ("ascend910b", "ascend910")
    for report in (series, old):
        assert [p.rule for p in report.keyset.problems] == ["ambiguous-soc"]


@pytest.mark.parametrize(
    ("call", "kept"),
    [
        ("add_ops_compile_options(Demo OPTIONS --tiling_key=1 -DA=1)", [1]),
        ("add_ops_compile_options(ALL OPTIONS --tiling_key=2-3,9)", [2, 3]),
        (
            "npu_op_kernel_options(k Demo COMPUTE_UNIT Ascend910B3 "
            'OPTIONS "--tiling_key=1;3")',
            [1, 3],
        ),
        ("add_ops_compile_options(Other OPTIONS --tiling_key=1)", [1, 2, 3]),
        ("add_ops_compile_options(Demo OPTIONS --tiling_key=8)", []),
    ],
)
def test_the_build_keeps_only_the_keys_that_it_is_given(tmp_path, call, kept):
    body = BRANCHES + "TILING_KEY_IS(3);"
    report = inspect(
        operator(tmp_path, body=body, files={"op_kernel/CMakeLists.txt": call})
    )
    assert values(report) == kept
    assert report.keyset.rejected == (not kept)
    for value in {1, 2, 3} - {*kept}:
        assert "--tiling_key" in explain_key(report.keyset, value).reason


def test_a_configured_build_still_keeps_only_those_keys(tmp_path):
    files = {
        "op_kernel/CMakeLists.txt": "add_ops_compile_options(ALL OPTIONS "
        "--tiling_key=2)",
        "build_out/autogen/custom_compile_options.ini": "ALL,,-DFOO=1\n",
    }
    assert values(inspect(operator(tmp_path, files=files))) == [2]


def test_the_build_keeps_only_the_template_values_that_it_is_given(tmp_path):
    call = 'npu_op_kernel_options(k Demo OPTIONS --kernel-template-input="MODE=1")'
    operator(tmp_path, head=TEMPLATE, body="", files={"op_kernel/CMakeLists.txt": call})
    assert values(inspect(tmp_path)) == [1]


def test_a_folder_of_several_kernels_asks_which(tmp_path):
    operator(operator(tmp_path), "Other", stem="other", body="TILING_KEY_IS(5);")
    with pytest.raises(InputError, match=r"2 operators \(Demo, Other\).*--op"):
        inspect(tmp_path)
    assert values(inspect(tmp_path, op_type="Other")) == [5]
    assert inspect(tmp_path / "op_kernel/other.cpp").op_type == "Other"
    for file in (tmp_path / "op_host").iterdir():
        file.unlink()
    with pytest.raises(InputError, match=r"demo\.cpp, other\.cpp"):
        inspect(tmp_path)


def test_an_opdef_that_cannot_be_read_is_named(tmp_path):
    file = operator(tmp_path) / "op_host/demo.cpp"
    text = "// 算子原型\n" + file.read_text()
    file.write_text(text, "gbk")
    assert inspect(tmp_path, variant=2).op_type == "Demo"
    file.write_text(text, "utf-16")
    with pytest.raises(InputError, match=r"demo\.cpp.*save it as UTF-8"):
        inspect(tmp_path)
    assert [problem.path for problem in audit(tmp_path).problems] == [file]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (
            "\n#ifdef __DAV_C220_CUBE__\nmad(c, a, b);\n#else\nvexp(u, u);\n#endif\n",
            "MIX_AIC_1_2",
        ),
        ("\n#define STEP() load_cbuf_to_ca(a, b)\nSTEP();", "AIC_ONLY"),
        ("float mad = 1; vadd(a, b, c); wait_flag_dev(0);", "MIX_AIV_1_0"),
    ],
)
def test_intrinsics_count_towards_the_estimated_type(tmp_path, body, kind):
    (key,) = inspect(operator(tmp_path, body=body)).keyset.keys
    assert key.typing.label == f"{kind} (estimate)"


ADDS = "template <class T> void Run(GM_ADDR x, GM_ADDR y) { Adds(y, x, T(1), 8); }"
TWO = "ge::DT_FLOAT16, ge::DT_FLOAT"
SWAPPED = DTYPE + "context->SetTilingKey(dt == ge::DT_FLOAT ? 1 : 2);"


@pytest.mark.parametrize(
    ("parts", "wrong"),
    [
        ({"head": ADDS, "dtypes": TWO}, []),
        ({"head": ADDS}, ["bfloat16 Run<half>"]),
        (
            {"head": ADDS, "dtypes": TWO, "tiling": SWAPPED},
            ["float16 Run<float>", "float32 Run<half>"],
        ),
        (
            {"body": "if (Idle()) { return; }" + BRANCHES, "head": ADDS},
            ["bfloat16 Run<half>"],
        ),
        ({"body": BRANCHES.replace("Run<half>", "op.Set<float>")}, []),
        (
            {
                "body": BRANCHES.replace(
                    "Run<half>", "if (t.wide) Run<float>(x); else Other"
                )
            },
            [],
        ),
        # A copy may be made in a narrower type, but not in a wider one.
        ({"dtypes": TWO, "tiling": SWAPPED}, ["float16 Run<float>"]),
        ({"head": ADDS + "using X = DTYPE_X;", "tiling": SWAPPED}, []),
        ({"dtypes": TWO, "tiling": SIZE + "context->SetTilingKey(n ? 1 : 2);"}, []),
        ({"dtypes": TWO, "tiling": "context->SetTilingKey(Hidden());"}, []),
    ],
)
def test_a_dtype_that_runs_the_code_of_another(tmp_path, parts, wrong):
    problems = audit(operator(tmp_path, **parts)).problems
    assert [p.rule for p in problems] == ["key-dtype"] * len(wrong)
    for problem, words in zip(problems, wrong, strict=True):
        dtype, instance = words.split()
        assert f"accepts {dtype} " in problem.message
        assert f"runs {instance}" in problem.message
        assert instance in problem.path.read_text().splitlines()[problem.line - 1]


def test_keys_reports_a_key_that_tiling_sets_in_vain(cli, tmp_path):
    folder = operator(tmp_path, body="if (TILING_KEY_IS(1)) { Run<half>(x, y); }")
    for source in (folder, folder / "op_kernel/demo.cpp"):
        result = cli("keys", source, "--json")
        assert result.exit_code == 1
        assert "key-missing" in [p["rule"] for p in result.json["problems"]]
    statuses = [cli("keys", folder, "--variant", n).exit_code for n in "012"]
    assert statuses == [0, 1, 0]
    assert cli("keys", folder, "--decode", "1").exit_code == 0


@pytest.mark.parametrize(
    ("name", "rule"), [("demo.cpp", "opdef"), ("demo_tiling.cpp", "unreadable")]
)
def test_a_zero_filled_host_file_is_an_error(tmp_path, name, rule):
    (operator(tmp_path) / "op_host" / name).write_bytes(bytes(512))
    (problem,) = audit(tmp_path).problems
    assert (problem.severity, problem.rule, problem.path.name) == ("error", rule, name)
