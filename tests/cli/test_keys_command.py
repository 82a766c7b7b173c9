import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from tests.ascendc.kernels import product, source, write

from opscope.base import Settings, resource_path, save_settings

CASES = sorted((Path(__file__).parents[1] / "cases" / "ascendc").glob("[0-9]*"))
ROW_SCALE = resource_path("examples", "row_scale")
MATMUL = resource_path("examples", "tiled_matmul")


def keys_of(result):
    return [int(key["key"]) for key in result.json["keys"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_keys_are_those_of_canns_own_discovery(cli, case):
    expected = json.loads((case / "expected.json").read_text())
    defines = [f"-D{name}={value}" for name, value in expected["defines"].items()]
    (kernel,) = case.glob("kernel.*")
    result = cli("keys", kernel, "--soc", expected["soc"], *defines, "--json")
    assert result.exit_code == ("error" in expected)
    if "keys" in expected:
        names = ("key", "kernel_type", "tiling_struct", "fields", "leader")
        found = [{n: key[n] for n in names if n in key} for key in result.json["keys"]]
        assert found == expected["keys"]


def test_a_variant_of_the_ini_sets_the_defines(cli):
    kernel = [
        ROW_SCALE / "op_kernel/row_scale.cpp",
        "--ops",
        ROW_SCALE / "row_scale.ini",
    ]
    half = cli("keys", *kernel, "--variant", 0, "--json")
    assert keys_of(half) == [0, 100, 101, 200]
    assert [(p["line"], p["rule"]) for p in half.json["problems"]] == [(26, "hex-key")]
    assert keys_of(cli("keys", *kernel, "--variant", 1, "--json")) == [100, 101, 200]


def test_a_key_is_decoded_and_encoded(cli):
    decoded = cli("keys", MATMUL, "--decode", "tilingKey: 17435146", "--json")
    fields = decoded.json["decoded"]["fields"]
    assert list(fields.values()) == [10, 10, 10, 128, 0, 0]
    chosen = ",".join(f"{name}={value}" for name, value in fields.items())
    text = cli("keys", MATMUL, "--encode", chosen).output
    assert "Key 17435146 (0x10a0a0a) is built, as AIC_ONLY" in text


@pytest.mark.parametrize(
    ("key", "where"),
    [
        ("0x141414", {"soc": "Ascend910B1", "variant": 1}),
        ("0x2281e1e", {"soc": "Ascend950PR_9599", "variant": 2}),
        ("5", None),
    ],
)
def test_a_key_is_searched_in_other_variants_and_socs(cli, key, where):
    found = cli("keys", MATMUL, "--decode", key, "--search", "--json").json
    assert (found["decoded"]["built"], found["built_in"]) == (False, where)


def test_every_part_of_the_report(cli, tmp_path):
    options = ["--structs", "--all-socs", "--products", "--plan", "--build-option", "g"]
    options += ["--tiling-data", ROW_SCALE / "tiling.hex"]
    options += ["--compile-commands", tmp_path / "commands.json"]
    report = cli("keys", ROW_SCALE, *options, "--json").json
    assert report["structs"][0]["size"] == 24
    assert list(report["tiling_data"]["values"].values()) == [6, 1000, 256, 40]
    assert "400" in report["socs"]["Ascend950PR_9599"]["keys"]
    assert "-g" in report["plan"]["compile"][0]["arguments"]
    assert len(json.loads((tmp_path / "commands.json").read_text())) == 4
    text = cli("keys", ROW_SCALE, *options).output
    assert "not from a real build" in text
    assert "columns = 1000" in text


def test_super_kernel_options_are_matched_against_the_planned_symbols(cli):
    options = ["--super-kernel", "dcci_disable_on_kernel=.*_mix_.*:early_start=2"]
    result = cli("keys", ROW_SCALE, *options, "--backend", "aclgraph", "--json")
    assert result.exit_code == 1
    assert result.json["super_kernel"]["dcci"][0]["matches"] == ["RowScale_200_mix_aiv"]


def test_a_build_is_run_and_its_products_are_checked(cli, tmp_path):
    folder = shutil.copytree(ROW_SCALE, tmp_path / "op")
    write(folder, product("ready/RowScale_a", [0, 100, 101]))
    script = "import os; os.rename('ready', 'build_out')"
    save_settings(Settings(build_command=shlex.join([sys.executable, "-c", script])))
    result = cli("keys", folder, "--build")
    assert result.exit_code == 0
    assert "key 200 is in the source but not in this binary" in result.output
    assert cli("keys", folder, "--build").exit_code == 1


def test_a_built_file_is_read_without_its_source(cli, tmp_path):
    path = write(tmp_path, product("K", [10, 2])).with_suffix(".o")
    result = cli("keys", path, "--json")
    assert keys_of(result) == [2, 10]
    assert result.json["keys"][0]["estimated_kernel_type"] == "KERNEL_TYPE_AIV_ONLY"
    assert "needs the source" in cli("keys", path, "--plan").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([ROW_SCALE / "absent.cpp"], "absent.cpp"),
        ([ROW_SCALE / "row_scale.ini"], "not an Ascend C kernel"),
        ([ROW_SCALE, "--soc", "H100"], "H100"),
        ([ROW_SCALE, "--variant", 3], "no variant 3"),
        ([ROW_SCALE, "-D", "1=2"], "not a define"),
        ([ROW_SCALE, "-I", "absent"], "does not exist"),
        ([ROW_SCALE, "--decode", "soon"], "no tiling key"),
        ([ROW_SCALE, "--encode", "A=1"], "no template keys"),
        ([MATMUL, "--tiling-data", ROW_SCALE / "tiling.hex"], "name the tiling struct"),
    ],
)
def test_unusable_input_exits_with_2(cli, arguments, message):
    result = cli("keys", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("name", ["demo.cpp", "keys.h"])
def test_compile_commands_never_replace_a_source(cli, tmp_path, name):
    files = {"demo.cpp": source("", '#include "keys.h"'), "keys.h": "#define A 1"}
    kernel = write(tmp_path, files)
    assert cli("keys", kernel, "--compile-commands", tmp_path / name).exit_code == 2
    assert (tmp_path / name).read_text() == files[name]
