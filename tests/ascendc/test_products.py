import contextlib
import json
import os
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.ascendc.kernels import (
    argument,
    elf,
    inspect,
    product,
    record,
    values,
    write,
)

from opscope.ascendc import check_products
from opscope.base import InputError, Settings, Task

BUILT = "build_out/kernel/ascend910b/row_scale/RowScale_abc"
MIX = (
    record(1, struct.pack("<I", 4))
    + record(3, struct.pack("<HH", 1, 2))
    + record(99, b"new!")
    + record(14, struct.pack("<IQ", 0, 2**63 + 5))
    + record(4, argument(11) + argument(2, 24, 2, 3, 4) + argument(3, 2**64 - 1))
)
OBJECT = elf({"K_5_mix_aic": MIX, "K_5_mix_aiv": MIX})


def checked(path):
    report = inspect(path, first_variant=True)
    return check_products(report, settings=Settings(), task=Task())


def test_an_object_gives_its_entries_records_and_arguments(tmp_path):
    report = inspect(write(tmp_path, {"K.o": OBJECT}))
    (key,) = report.keyset.keys
    assert (key.value, key.typing.kind.short_name) == (2**63 + 5, "MIX_AIC_1_2")
    cube, vector = report.product.object.entries
    assert (cube.symbol, vector.symbol) == ("K_5_mix_aic", "K_5_mix_aiv")
    assert [record.number for record in cube.records] == [1, 3, 99, 14, 4]
    assert [(a.role, a.size, a.shape) for a in cube.arguments] == [
        ("FFTS", None, ()),
        ("input", 24, (3, 4)),
        ("output", None, ()),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("K.o", OBJECT[:20], "truncated ELF"),
        ("K.o", OBJECT[:200], "truncated"),
        ("K.o", OBJECT[:-10], "truncated"),
        ("K.o", elf({"K_1": MIX[:-3]}), "runs past its section"),
        ("K.o", elf({}, machine=62), "not an Ascend kernel"),
        ("K.o", b"", "not an ELF"),
        ("K.json", '{"kernelName": \n', "K.json:2.*not JSON"),
        ("K.json", "[1]", "no kernelName"),
        ("K.json", '{"kernelList": [{}]}', "has no tiling key"),
    ],
    ids=range(9),
)
def test_a_damaged_product_is_refused(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        inspect(write(tmp_path, {name: content}))


@settings(max_examples=300)
@given(st.dictionaries(st.integers(0, len(OBJECT) - 1), st.integers(0, 255)))
def test_any_object_gives_keys_or_a_clear_error(tmp_path, changes):
    data = bytes(changes.get(index, byte) for index, byte in enumerate(OBJECT))
    with contextlib.suppress(InputError):
        assert inspect(write(tmp_path, {"K.o": data})).product.object


_NAMES = st.sampled_from(
    [
        "kernelName",
        "kernelList",
        "tilingKey",
        "kernelType",
        "taskRation",
        "coreType",
        "magic",
        "supportInfo",
        "inputs",
        "name",
        "dtype",
        "opParaSize",
        "deterministic",
        "sha256",
        "filePath",
    ]
)
_VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["K_1", "1:2", "MIX", "MIX_AIC", ""]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=40)
@given(st.dictionaries(_NAMES, _VALUES, max_size=4))
def test_any_json_gives_a_verdict_or_a_clear_error(row_scale, fields):
    path = write(row_scale, product(BUILT, [0, 100], **fields))
    with contextlib.suppress(InputError):
        assert checked(path)[0].verdict


def test_a_stale_binary_is_told_from_a_fresh_one(row_scale):
    write(row_scale, product(BUILT, [0, 100, 102], opParaSize=48))
    write(row_scale, product(BUILT.replace("RowScale", "Other"), [1]))
    (found,) = checked(row_scale)
    messages = "\n".join(problem.message for problem in found.problems)
    assert "key 101 is in the source but not in this binary" in messages
    assert "key 102 is in this binary but not in the source" in messages
    assert "opParaSize is 48, but the tiling struct gives 32" in messages
    assert found.problems[0].line == 18

    (row_scale / "op_kernel/row_scale.cpp").write_text(
        "__global__ void row_scale() { TILING_KEY_IS(1); }"
    )
    path = write(row_scale, product(BUILT, [1], opParaSize=32))
    assert checked(path)[0].verdict.endswith("tiling size; code not compared")


def test_a_product_is_checked_under_its_own_variant(row_scale):
    info = {"inputs": [{"name": "x", "dtype": "float32", "format": "ND"}]}
    path = write(row_scale, product(BUILT, [100, 101, 200], supportInfo=info))
    assert not [p for p in checked(path)[0].problems if "not in" in p.message]


def test_a_json_is_held_against_its_object(tmp_path):
    write(tmp_path, product("K", [1, 2], sha256="0" * 64))
    write(tmp_path, {"K.o": product("K", [1])["K.o"]})
    assert [p.message for p in inspect(tmp_path / "K.json").keyset.problems] == [
        "K.o is not the object that the JSON's sha256 describes",
        "key 2 is in the JSON but not in the object",
    ]


@pytest.mark.public_files
def test_the_published_json_files_give_their_entries(public_files):
    paths = sorted((public_files / "kernel-json").glob("*.json"))
    assert paths
    for path in paths:
        entries = json.loads(path.read_text()).get("kernelList", [{"tilingKey": 0}])
        keys = {
            int(e["tilingKey"] if "tilingKey" in e else e["kernelName"].split("_")[-1])
            for e in entries
        }
        report = inspect(path)
        assert values(report) == sorted(keys), path.name
        assert all(key.typing.kind for key in report.keyset.keys), path.name


def test_a_binary_with_the_same_keys_is_stale_after_an_edit_of_the_code(row_scale):
    entry = row_scale / "op_kernel/row_scale.cpp"
    entry.write_text(text := "__global__ void row_scale() { TILING_KEY_IS(1); }")
    path = write(row_scale, product(BUILT, [1], opParaSize=32))
    os.utime(path.with_suffix(".o"), (0, entry.stat().st_mtime - 60))
    assert "row_scale.cpp was saved after" in checked(path)[0].problems[0].message

    write(path.parent, {"src/row_scale.cpp": text})  # the build's copy outweighs times
    assert checked(path)[0].verdict == "matches the source"
    entry.write_text(text.replace("}", "Work(); }"))
    assert "differs from the copy" in checked(path)[0].problems[0].message
