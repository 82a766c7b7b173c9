import pytest
from tests.ascendc.kernels import announce, rules, values

from opscope.ascendc import explain_key
from opscope.base import TextEdit

MIX = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);\n"
VECTOR = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);\n"
PLAN = "REGISTER_TILING_DEFAULT(Plan);\n"


def struct_for(condition, name):
    return f'REGISTER_TILING_FOR_TILINGKEY("{condition}", {name});\n'


@pytest.mark.parametrize(
    ("written", "built", "meant", "rule"),
    [
        ("0x20", [0, 5], 32, "hex-key"),
        ("0b11", [0, 5], 3, "binary-key"),
        ("010", [5, 10], 8, "octal-key"),
        ("1'000", [1, 5], 1000, "separator-key"),
        ("1000 + 3", [5, 1000], 1003, "arithmetic-key"),
        ("(88)", [5], 88, "parenthesized-key"),
        ("LARGE", [5], 77, "constexpr-key"),
        ("Mode::SLOW", [5], 8, "constexpr-key"),
    ],
)
def test_a_misread_key_is_built_as_cann_would(kernel, written, built, meant, rule):
    head = "constexpr int LARGE = 70 + 7; enum class Mode { FAST = 7, SLOW };"
    report = kernel(announce(5, written), head)
    assert values(report) == built
    (problem,) = report.keyset.problems
    assert (problem.severity, problem.rule, problem.line) == ("warning", rule, 5)
    assert f"instead of {meant}" in explain_key(report.keyset, meant).reason


def test_a_fix_rewrites_the_number_where_it_is_written(kernel):
    report = kernel(announce("K", "0x10UL", "0x1 + 1"), "#define K 010")
    fixes = [problem.fix and problem.fix.edits for problem in report.keyset.problems]
    assert fixes == [
        (TextEdit(1, 11, 1, 14, "8"),),
        (TextEdit(5, 19, 5, 23, "16"),),
        None,
    ]


def test_keys_use_all_64_bits_and_no_more(kernel):
    assert values(kernel(announce(f"{2**64 - 1}UL"))) == [2**64 - 1]
    for outside in (2**64, -1):
        assert rules(kernel(announce(outside)), "error") == ["key-range"]


@pytest.mark.parametrize(
    ("body", "soc", "message"),
    [
        (MIX + "if (TILING_KEY_LIST(1, 2, 3)) {}", "910B1", "two keys"),
        (MIX + announce(2) + "if (TILING_KEY_LIST(1, 2)) {}", "910B1", "already"),
        (VECTOR + "if (TILING_KEY_LIST(1, 2)) {}", "910B1", "must be declared as"),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_FAST);", "910B1", "not a kernel type"),
        (MIX.replace("1_2", "HARD_SYNC"), "910B1", "not a kernel type"),
        (VECTOR, "310B1", "takes no kernel type"),
        (announce(1) + "KERNEL_TASK_TYPE(1, KERNEL_TYPE_AICORE);", "910B1", "combined"),
        (VECTOR.replace("AIV_ONLY", "VECTORCORE"), "310P3", "no way to compile"),
        (
            announce(1, 2) + "KERNEL_TASK_TYPE(1, KERNEL_TYPE_MIX_AICORE);\n"
            "KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_VECTOR_CORE);",
            "310P3",
            "cannot mix",
        ),
        (PLAN + "REGISTER_TILING_DEFAULT(Other);", "910B1", "second default"),
        (struct_for("1", "A"), "910B1", "REGISTER_TILING_DEFAULT is needed"),
        (PLAN + struct_for("1", "A") + struct_for("2", "B"), "910B1", "both A and B"),
        (PLAN + struct_for("1 +", "A"), "910B1", "is no condition"),
        ("REGISTER_TILING_DEFAULT(Plan<1, 2>);", "910B1", "cannot read the name"),
    ],
)
def test_what_cann_rejects_is_an_error_at_its_line(kernel, body, soc, message):
    error = kernel(body, soc=f"Ascend{soc}").keyset.errors[0]
    assert message in error.message
    assert error.line >= 4


def test_one_file_carries_a_default_type_for_each_family(kernel):
    body = VECTOR + VECTOR.replace("AIV_ONLY", "MIX_VECTOR_CORE")
    for soc, name in [("Ascend910B1", "AIV_ONLY"), ("Ascend310P3", "MIX_VECTOR_CORE")]:
        (key,) = kernel(body, soc=soc).keyset.keys
        assert (key.typing.label, key.typing.origin) == (name, "default")


def test_only_one_type_is_read_from_a_line(kernel):
    types = "KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIC_ONLY); "
    report = kernel(VECTOR + announce(1, 2) + types + types.replace("(1", "(2"))
    assert [key.typing.label for key in report.keyset.keys] == ["AIC_ONLY", "AIV_ONLY"]
    assert rules(report, "warning") == ["type-ignored"]


@pytest.mark.parametrize(
    ("head", "body", "kind", "evidence"),
    [
        ("", "Muls(y, x);", "AIV_ONLY", "no hard sync"),
        ("", "Muls(y, x);\nSyncAll<true>();", "MIX_AIV_1_0", "SyncAll at demo.cpp:5"),
        ("", "Mmad(c, a, b);", "AIC_ONLY", "Mmad at demo.cpp:4"),
        ("", "Mmad(c, a, b); Cast(y, c);", "MIX_AIC_1_2", "vector code"),
        ("", "REGIST_MATMUL_OBJ(&pipe, mm);", "MIX_AIC_1_2", "server is started at"),
        (
            "#define ASCENDC_CUBE_ONLY",
            "REGIST_MATMUL_OBJ(&pipe, mm); mm.IterateAll(c);",
            "AIC_ONLY",
            "no KFC",
        ),
    ],
)
def test_an_undeclared_type_is_an_estimate(kernel, head, body, kind, evidence):
    (key,) = kernel(body, head).keyset.keys
    assert key.typing.declared is None
    assert key.typing.label == f"{kind} (estimate)"
    assert evidence in " ".join(key.typing.evidence)


def test_only_one_struct_is_read_from_a_line(kernel):
    first, second = struct_for("1", "A").strip(), struct_for("0", "B")
    report = kernel(first + PLAN)
    assert report.keyset.keys[0].tiling_struct == "Plan"
    assert rules(report, "warning") == ["struct-ignored"]
    assert rules(kernel(PLAN + first + second), "error") == ["tiling-struct"]


def test_a_struct_condition_knows_only_the_key(kernel):
    body = PLAN + announce(1, 7) + struct_for("TILING_KEY_VAR > LIMIT", "Large")
    report = kernel(body, "#define LIMIT 5")
    assert [key.tiling_struct for key in report.keyset.keys] == ["Large", "Large"]
    assert rules(report, "warning") == ["struct-name"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("#if TILING_KEY_VAR == 9\n#endif", "only an #if"),
        (f"#if __CCE_AICORE__ == 200\n{announce(9)}#endif", "__CCE_AICORE__ == 200"),
        (VECTOR + "KERNEL_TASK_TYPE(9, KERNEL_TYPE_AIC_ONLY);", "does not create"),
        ("", "no TILING_KEY_IS"),
    ],
)
def test_why_a_key_is_not_built(kernel, body, reason):
    found = explain_key(kernel(announce(1, 8, 11, 500) + body).keyset, 9)
    assert reason in found.reason
    assert [near.key.value for near in found.nearest] == [8, 11, 1]


def test_a_direct_launch_source_has_entries_and_no_keys(tmp_path, kernel):
    head = "__global__ __mix__(1, 2) void fused(GM_ADDR x) {}"
    launch = "}\nvoid run(void* s) { demo<<<8, nullptr, s>>>(0, 0, 0, 0);"
    keyset = kernel(VECTOR + launch, head).keyset
    assert keyset.direct_launch
    assert not keyset.keys
    assert {entry.name: entry.kind.short_name for entry in keyset.entries} == {
        "fused": "MIX_AIC_1_2",
        "demo": "AIV_ONLY",
    }
