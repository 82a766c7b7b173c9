import pytest
from tests.ascendc.kernels import FIELDS, digits, group, rules, template, values

from opscope.ascendc import encode_key, explain_key, filter_keys
from opscope.base import InputError

BOOL, ON = "ASCENDC_TPL_BOOL_DECL(B, 0, 1)", "ASCENDC_TPL_BOOL_SEL(B, 1)"
TWO_GROUPS = template(FIELDS, group("10", "64, 256"), group("30", "128", "0, 1"))
INI = """[Demo]
input0.name=x
input0.dtype=float16,float32
input0.format=ND,ND
output0.name=y
output0.dtype=float16,float32
output0.format=ND,ND
"""


def uint(arguments):
    return f"ASCENDC_TPL_UINT_DECL(U, {arguments})"


def test_fields_and_keys_convert_both_ways(kernel):
    keyset = kernel(head=TWO_GROUPS).keyset
    assert [key.value for key in keyset.keys] == [10, 266, 542, 1566]
    assert encode_key(keyset, {"T": "30", "TILE": "128", "FAST": "1"}) == 1566
    fields = explain_key(keyset, 1566).fields
    assert [(f.field.bit_range, f.code, f.value) for f in fields] == [
        ("7..0", 30, 30),
        ("9..8", 2, 128),
        ("10", 1, 1),
    ]
    with pytest.raises(InputError, match="TILE cannot be 32"):
        encode_key(keyset, {"T": "30", "TILE": "32", "FAST": "1"})


@pytest.mark.parametrize(
    ("key", "reason", "nearest"),
    [
        (10 + 1024, "the closest one lacks FAST = 1", 10),
        (30 + 768, "TILE holds index 3", 542),
        (11, "T holds value 11", 10),
        (1566 + 4096, "13 bits, but the template declares 11", 1566),
    ],
)
def test_why_a_key_is_not_built(kernel, key, reason, nearest):
    found = explain_key(kernel(head=TWO_GROUPS).keyset, key)
    assert reason in found.reason
    assert found.nearest[0].key.value == nearest


@pytest.mark.parametrize(
    ("head", "message"),
    [
        (template("ASCENDC_TPL_BOOL_DECL(B, false, true)", ON), "write 0 and 1"),
        (template("ASCENDC_TPL_DTYPE_DECL(T, 1, 1)", ON), "lists 1 twice"),
        (template("ASCENDC_TPL_DTYPE_DECL(T, 257)", ON), "over 8 bits"),
        (template(uint("1, ASCENDC_TPL_UI_LIST, 1, 2, 3"), ON), "3 values"),
        (template(uint("4, 7, 1"), ON), "mode 7"),
        (template(uint("4, ASCENDC_TPL_UI_RANGE, 2, 0, 3"), ON), "2 ranges"),
        (template(f"{uint('64, ASCENDC_TPL_UI_LIST, 1')}, {BOOL}", ON), "bit 65"),
        (template(f"{FIELDS}, {BOOL}", group()), "no value for B"),
        (template(FIELDS, group(more=ON)), "B is not declared"),
        (template(BOOL, "ASCENDC_TPL_DTYPE_SEL(B, 1)"), "declared as BOOL"),
        (template(FIELDS, group(tile="32")), "not declared with 32"),
        (template(FIELDS, group(), group(fast="0, 1")), "key 266"),
        (template(BOOL, f"{ON}, ASCENDC_TPL_DETERMINISTIC_SEL(0, 1)"), "exactly one"),
    ],
)
def test_what_cann_rejects_is_an_error(kernel, head, message):
    (error,) = kernel(head=head).keyset.errors
    assert message in error.message


def test_a_hex_value_is_read_as_runs_of_digits(kernel):
    select = "ASCENDC_TPL_DTYPE_SEL(T, 0x10)"
    report = kernel(head=template("ASCENDC_TPL_DTYPE_DECL(T, 0x10)", select))
    assert values(report) == [0, 10]
    assert set(rules(report, "warning")) == {"template-misread"}


def test_a_bound_field_keeps_the_keys_of_the_variant(kernel):
    head = template(
        "ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0))",
        "ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT)",
        "ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16)",
    )
    assert values(kernel(head=head)) == [0, 1]
    report = kernel(head=head, files={"demo.ini": INI}, variant=0)
    assert values(report) == [1]
    assert "x is float16 in this variant" in explain_key(report.keyset, 0).reason


def test_deterministic_mode_chooses_among_groups(kernel):
    head = template(
        FIELDS,
        group(more="ASCENDC_TPL_DETERMINISTIC_SEL(true)"),
        group("30", more="ASCENDC_TPL_DETERMINISTIC_SEL(false)"),
    )
    for mode, value in [(True, 266), (False, 286)]:
        (key,) = kernel(head=head, deterministic=mode).keyset.keys
        assert (key.value, key.deterministic) == (value, mode)


def test_keys_that_differ_in_the_shared_type_are_built_together(kernel):
    types = "K, ASCENDC_TPL_MIX_AIC_1_2, ASCENDC_TPL_MIX_AIC_1_1"
    head = template(
        f"ASCENDC_TPL_KERNEL_TYPE_DECL({types}), {BOOL}",
        f"ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL({types}), {ON}",
    )
    keys = kernel(head=head).keyset.keys
    assert [(key.value, key.typing.label, key.leader) for key in keys] == [
        (262, "MIX_AIC_1_1", 263),
        (263, "MIX_AIC_1_2", None),
    ]


def test_a_hundred_thousand_keys_are_listed_and_filtered(kernel):
    keyset = kernel(head=digits(5)).keyset
    assert [key.value for key in keyset.keys] == [
        int(str(number), 16) for number in range(100_000)
    ]
    found = filter_keys(keyset, "e=9 D=1,2 c=0 b=0 0x9 aiv")
    assert len(found) == 20
    assert found[0].value == 0x91000


def test_a_key_explosion_is_refused(kernel):
    with pytest.raises(InputError, match=r"demo.cpp:2.*1,000,000,000,000 keys"):
        kernel(head=digits(12))
