import pytest
from tests.opinfo.samples import AICPU, CLEAN, changed, section_of

from opscope.base import InputError
from opscope.opinfo import Tensor, read_ops, replay_mode, tensor_defines, view_build
from opscope.opinfo.ini._ops import read_op, snake_case


def binaries(text):
    return [(b.variant, b.shared_by) for b in view_build(section_of(text)).binaries]


def test_defines():
    tensors = [
        Tensor("var", False, "bfloat16", "ND"),
        Tensor("var", True, "int4", "NC"),
    ]
    assert tensor_defines(tensors) == {
        "DTYPE_VAR": "bfloat16_t",
        "ORIG_DTYPE_VAR": "DT_BF16",
        "FORMAT_VAR": "FORMAT_ND",
        "DTYPE_VAR_REF": "int4b_t",
        "ORIG_DTYPE_VAR_REF": "DT_INT4",
        "FORMAT_VAR_REF": "FORMAT_NC",
    }


def test_variant_out_of_range():
    with pytest.raises(InputError, match="Blend has variants 0 to 1"):
        read_op(section_of(CLEAN)).defines(2)


def test_build_sees_the_misread_not_the_text():
    dtype = "input0.dtype=float16,float32\n"
    section = section_of(changed(dtype, dtype + "input0.dtype_old=int8,int8\n"))
    assert read_op(section).defines(0)["DTYPE_MASK"] == "bool"
    assert view_build(section).op.defines(0)["DTYPE_MASK"] == "int8_t"


def test_one_binary_per_column_unless_only_optional_ports_differ():
    assert binaries(CLEAN) == [(0, ()), (1, ())]
    assert binaries(CLEAN.replace("float16,float32", "int8,int8")) == [(0, (1,))]


def test_for_bin_lists_share_a_binary():
    port = "input0.name=x\ninput0.dtype=int8,uint8,float16\ninput0.format=ND,ND,ND\n"
    shared = "input0.for_bin_dtype=uint8,uint8,float16\ninput0.paramType=required\n"
    assert binaries(f"[Copy]\n{port}{shared}") == [(1, (0,)), (2, ())]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (changed("bool,uint8", "bool"), "finds 1 in the dtype of mask"),
        (changed("input0.format=ND,ND\n", ""), "no format for mask"),
        ("\ufeff" + CLEAN, "byte-order mark"),
        (AICPU, "AI CPU"),
    ],
)
def test_why_nothing_is_built(text, words):
    assert words in view_build(section_of(text)).failure


@pytest.mark.public_files
def test_binary_names_are_those_of_a_real_build(public_files):
    found = read_ops(public_files / "op-ini" / "gen_eye_aic-ascend910b-ops-info.ini")
    names = [binary.name[:12] for binary in view_build(found.sections[0]).binaries]
    assert names == ["Eye_816c1441", "Eye_cffede1d", "Eye_8df36477", "Eye_3b9cc303"]


def test_batch_replay_wins():
    modes = [replay_mode(op, "A;B", "B;Cc") for op in ("B", "Cc", "C")]
    assert modes == ["batch", "iterator", "none"]


def test_snake_case():
    names = ["LpNormV2", "Conv2D", "LUT3D", "IVFFlat", "My_Op"]
    assert (
        " ".join(map(snake_case, names)) == "lp_norm_v2 conv2_d lut3_d ivf_flat my_op"
    )


def test_a_virtual_input_keeps_the_type_of_its_first_column():
    text = changed("input1.paramType", "input1.virtual=true\ninput1.paramType")
    defines = view_build(section_of(text)).op.defines(1)
    assert (defines["DTYPE_X"], defines["DTYPE_MASK"]) == ("float", "bool")
