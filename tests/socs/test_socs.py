import re

import pytest

from opscope.base import InputError, Settings, Task, find_tool, has_tool, run_process
from opscope.socs import (
    DATA_TYPES,
    DUMP_DATA_TYPES,
    FORMATS,
    SHORT_SOCS,
    SOCS,
    find_soc,
    socs_named_in,
)


@pytest.mark.parametrize(
    ("name", "short", "cores"),
    [
        ("Ascend910B1", "ascend910b", (24, 48)),
        ("ascend910b4-1", "ascend910b", (20, 40)),
        ("ASCEND910_9372", "ascend910_93", (20, 40)),
        ("ascend310p", "ascend310p", (8, 7)),
        ("ascend910_95", "ascend950", (36, 72)),
        ("kirinx90", "kirinx90", (None, None)),
    ],
)
def test_lookup(name, short, cores):
    soc = find_soc(name)
    assert (soc.short_name, (soc.cube_cores, soc.vector_cores)) == (short, cores)


def test_910b_is_a_short_name_and_an_older_chip():
    assert find_soc("ascend910b").name == "Ascend910B1"
    assert find_soc("ascend910b", full_only=True).short_name == "ascend910"


def test_unknown_name_gets_suggestions():
    with pytest.raises(InputError, match=r"unknown SoC 'Ascend910B7'.*Ascend910B"):
        find_soc("Ascend910B7")


def test_names_are_unique_and_defaults_belong_to_their_row():
    assert len({soc.name.lower() for soc in SOCS}) == len(SOCS)
    assert all(soc.short_name == short for short, soc in SHORT_SOCS.items())


def test_split_socs_have_a_cube_and_a_vector_pass():
    cube, vector = find_soc("Ascend910B1").macros()
    assert cube["__CCE_AICORE__"] == vector["__CCE_AICORE__"] == "220"
    assert "__DAV_C220_CUBE__" in cube.keys() - vector.keys()
    assert not find_soc("Ascend310P3").split


def test_every_chip_is_found_by_its_unique_name():
    assert tuple(find_soc(soc.unique_name) for soc in SOCS) == SOCS


def test_memory_is_in_bytes():
    assert find_soc("Ascend910B3").memory["UB"] == 196_608
    assert find_soc("ascend950").memory["L0C"] == 262_144


def test_chips_named_in_a_text():
    text = '#hacc.target<"Ascend910B4-1">, Ascend910_9589 Ascend950XY_1 Ascend7 AscendC'
    found = [soc.name for soc in socs_named_in(text)]
    assert found == ["Ascend910B4-1", "Ascend910_9589", "Ascend950PR_9599"]


def test_numbers_are_those_of_canns_headers():
    names = ("DT_INT16", "DT_BF16", "DT_COMPLEX32", "DT_FLOAT4_E1M2")
    assert [DATA_TYPES[name] for name in names] == [6, 27, 33, 41]
    assert [DUMP_DATA_TYPES[name] for name in names] == [5, 27, 32, 40]
    names = ("FORMAT_FRACTAL_NZ", "FORMAT_NC", "FORMAT_NCL", "FORMAT_FRACTAL_NZ_C0_8")
    assert [FORMATS[name] for name in names] == [29, 35, 47, 54]


@pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()), reason="no Ascend compiler here"
)
def test_every_target_of_the_real_compiler_is_known():
    tool = find_tool("bishengir-compile", Settings())
    usage = run_process([tool, "--help"], task=Task(), timeout=120).stdout
    targets = re.findall(r"=(Ascend\S+)", usage)
    assert targets
    assert [find_soc(target).name for target in targets] == targets
    assert set(targets) == {soc.name for soc in SOCS if soc.ir_reader}
