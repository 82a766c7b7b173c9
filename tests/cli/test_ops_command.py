import json

import pytest
from tests.opinfo.samples import AICPU, CLEAN, changed

BLEND = {
    "op": "Blend",
    "inputs": ["x", "mask"],
    "outputs": ["y"],
    "attrs": ["mode", "axes"],
    "variants": 2,
}


@pytest.fixture
def ini(tmp_path):
    def write(text):
        path = tmp_path / "算子 info.ini"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


def test_clean_file(cli, ini):
    result = cli("ops", ini(CLEAN), "--json")
    assert (result.exit_code, result.json) == (0, {"ops": [BLEND], "problems": []})


def test_aicpu_ports_share_their_numbering(cli, ini):
    (op,) = cli("ops", ini(AICPU), "--json").json["ops"]
    assert (op["inputs"], op["variants"]) == (["choices", "index"], 0)


def test_a_file_as_people_save_it(cli, ini, tmp_path):
    cli("ops", ini(CLEAN), "--ops-info-json", tmp_path / "clean.json")
    text = (
        CLEAN.replace("=", " = ")
        .replace("6,f", "6 , f")
        .replace("\n", " ; 注释\r\n\r\n")
    )
    out = tmp_path / "saved.json"
    result = cli("ops", ini("\ufeff" + text), "--json", "--ops-info-json", out)
    assert (result.exit_code, result.json["ops"]) == (0, [BLEND])
    assert {p["rule"] for p in result.json["problems"]} == {
        "bom",
        "header",
        "spaces",
        "comment",
    }
    assert out.read_bytes() == (tmp_path / "clean.json").read_bytes()


def test_an_error_is_a_finding_and_stops_the_export(cli, ini, tmp_path):
    path = ini(changed("bool,uint8", "bool"))
    result = cli("ops", path, "--ops-info-json", tmp_path / "out.json")
    assert result.exit_code == 1
    assert f"{path}:7:14: error: input1.dtype has 1 column" in result.stdout
    assert not (tmp_path / "out.json").exists()


def test_export_replaces_a_longer_file_but_never_the_input(cli, ini, tmp_path):
    out, path = tmp_path / "out.json", ini(AICPU)
    out.write_text("x" * 10_000)
    cli("ops", path, "--ops-info-json", out)
    assert json.loads(out.read_text())["Pick"]["opInfo"]["userDefined"] == "True"
    assert cli("ops", path, "--ops-info-json", path).exit_code == 2
    assert path.read_text() == AICPU


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[pytest]\naddopts = -q\n", "not an op .ini"),
        ("", "not an op .ini"),
        ((CLEAN + "# 注释").encode("gbk"), ":26: not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_unusable_files(cli, ini, content, words):
    result = cli("ops", ini(content))
    assert result.exit_code == 2
    assert "算子 info.ini" in result.stderr
    assert words in result.stderr


def test_missing_file(cli, tmp_path):
    assert cli("ops", tmp_path / "none.ini").exit_code == 2


def test_build_view_and_options_file(cli, ini, tmp_path):
    options = tmp_path / "custom_compile_options.ini"
    options.write_text("blend,,-O0\nBlend,ascend310p1,-g\n")
    args = "--build", "--soc", "ascend310p", "--iterate", "Blend", "--json"
    build = cli("ops", ini(CLEAN), *args).json["ops"][0]["build"]
    assert build["defines"][1]["FORMAT_MASK"] == "FORMAT_NHWC"
    assert build["options"] == [{"option": "-g", "file": str(options), "line": 2}]
    assert (build["replay"], len(build["binaries"])) == ("iterator", 2)
    assert [p["rule"] for p in cli("ops", options, "--json").json["problems"]] == [
        "unknown-op"
    ]


@pytest.mark.public_files
def test_public_files_match_and_have_no_errors(cli, public_files):
    folder = public_files / "op-ini"
    expected = json.loads((folder / "expected.json").read_text())
    files = sorted(folder.glob("*.ini"))
    assert len(files) >= 29
    for file in files:
        result = cli("ops", file, "--json")
        assert (file.name, result.exit_code) == (file.name, 0)
        assert result.json["ops"] == expected[file.name]


@pytest.mark.public_files
def test_export_equals_the_real_json(cli, public_files, tmp_path):
    pairs = sorted((public_files / "op-ini").glob("gen_*.json"))
    assert len(pairs) == 7
    for real in pairs:
        cli("ops", real.with_suffix(".ini"), "--ops-info-json", tmp_path / real.name)
        assert (tmp_path / real.name).read_bytes() == real.read_bytes()


def test_a_partly_evaluated_opdef_is_not_exported(cli, tmp_path):
    path, out = tmp_path / "a.cpp", tmp_path / "a.json"
    path.write_text(
        "struct A : public OpDef { A(const char *n) : OpDef(n) {\n"
        'Input("x").DataType(Types()); AICore().AddConfig("ascend910b"); } };\n'
        "OP_ADD(A);\n"
    )
    result = cli("ops", path, "--ops-info-json", out)
    assert (result.exit_code, out.exists()) == (2, False)
    assert "a.cpp:2: not exported" in result.stderr
