import pytest

from opscope.base import InputError
from opscope.errorlog import read_key_line

HASH = "3b9cc303948328abb143cf9751aeca45"
PLOG = "[INFO] OP(1,a):2026-01-02-03:04:05.006.007 [t.cpp:88]"


@pytest.mark.parametrize(
    ("text", "key", "op"),
    [
        (" 1566UL\n", 1566, None),
        ("0x61E", 1566, None),
        ("17,435,146", 17435146, None),
        (
            "[INFO] OP(4711):2026-01-02 [tiling.cpp:88] tilingKey: 1566, dim 8",
            1566,
            None,
        ),
        ("block_dim=48 tiling key is [0x61e].", 1566, None),
        ("算子 tiling_key：1566", 1566, None),
        ("GetTilingKey() = 1566", 1566, None),
        ("the key is 7", 7, None),
        ("tilingKey=-8446744073709551615", 10000000000000000001, None),
        (f"fault kernel_name=Add_{HASH}_1566, id=3", 1566, "Add"),
        (f"launching add_custom_{HASH}_high_precision_3_mix_aiv now", 3, "add_custom"),
        ("MatMul_1566_mix_aic", 1566, "MatMul"),
        ("add_custom_7", 7, "add_custom"),
        ("fault kernel_name=add_custom_2, id=3", 2, "add_custom"),
        ("launching add_custom_2_mix_aiv now", 2, "add_custom"),
        ("fault kernel_name=MatMulV2_ND_ND_FP16_all_98513, id=3", 98513, "MatMulV2"),
        (f"{PLOG}[GetTilingKey][102] OpName:[K] tilingKey is: [24]", 24, "K"),
        (f"{PLOG}[GetTilingKey:102] OpName:[/node/3] Tiling Key: 24, len: 8", 24, None),
        (f"{PLOG}102 GetTilingKey:2 inputs give tilingKey=24", 24, None),
        (
            "[t.cpp:1][GetTilingKey][102] Tiling outputs of Up are [tilingKey: 5]",
            5,
            "Up",
        ),
        ("OP [Up] tilingKey is [5], coreType is 1", 5, "Up"),
        ("Can not find kernel by function[0x12c0], tilingKey=9.", 9, None),
        (
            "(W pid=3) \x1b[31mBinaryGetFunctionByEntry failed, funcEntry=0x18\x1b[0m",
            24,
            None,
        ),
        ("tilingKey: 1\nBinaryGetFunctionByEntry failed, funcEntry=2", 2, None),
    ],
)
def test_a_key_is_found_in_a_log_line(text, key, op):
    assert read_key_line(text)[:2] == (key, op)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "took 12 ms",
        "tilingKey=1 tilingKey=2",
        str(2**64),
        "-1",
        "1.5e19",
        f"{PLOG}[GetTilingKey][102] OpName:[K] start",
        "Cannot find static bin of op Up, simplified key 0/1/2.",
        "Cannot find bin of op Up, integral key 0/1/",
        f"fault kernel_name=te_up_{HASH}{HASH}_1__kernel0",
        f"fault kernel_name=Up_{'1' * 32}_high_performance",
        "fault kernel_name=aclnnUp_3_UpAiCore, program id=4",
    ],
)
def test_text_without_one_clear_key_is_refused(text):
    with pytest.raises(InputError):
        read_key_line(text)


def test_an_integral_key_is_a_list_of_dtypes():
    line = read_key_line("Cannot find bin of op Up, integral key 0/1/|bf16")
    assert (line.key, line.op, [t.dtype for t in line.tensors]) == (
        None,
        "Up",
        ["bfloat16"],
    )
