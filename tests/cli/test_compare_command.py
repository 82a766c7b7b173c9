import ml_dtypes
import numpy as np
import pytest
from tests.tensors.dumps import atb_dump, cann_dump, to_nz

GOLDEN = np.random.default_rng(0).standard_normal((20, 1000)).astype("f2")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("golden.npy", GOLDEN)
    GOLDEN.tofile("golden.bin")


def test_a_tail(cli):
    np.where(np.arange(1000) < 992, GOLDEN, 0).tofile("输出 1.bin")
    result = cli("compare", "golden.npy", "输出 1.bin", "--json")
    assert result.exit_code == 1
    expected = {"passed": False, "standard": "default", "elements": 20000}
    expected |= {"mismatches": 160, "max_abs_error": abs(GOLDEN[:, 992:]).max()}
    assert expected.items() <= result.json.items()
    assert result.json["causes"][0] == {
        "kind": "tail",
        "summary": "only the last 8 of 1,000 columns, after 31 whole tiles of 32",
    }
    text = cli("compare", "golden.npy", "输出 1.bin", "--all-standards").stdout
    assert text.startswith("FAIL: 160 of 20,000 elements mismatch (0.8%)")
    assert "needs a third output" in text


@pytest.mark.parametrize(
    "words",
    [
        "golden.bin golden.npy",
        "golden.bin golden.bin --dtype DT_FLOAT16",
        "golden.bin golden.bin --dtype f16 --shape 20,1000",
        "wide.npy golden.bin --dtype half",
        "wide.bin golden.bin --golden-dtype f32 --actual-dtype f16",
        "wide.npy bits.npy --dtype bf16",
        "both.npz:y atb.bin",
        "golden.npy Add.add.1.2",
        "golden.npy nz.bin --actual-layout FRACTAL_NZ",
        "golden.bin nz.bin --actual-layout nz --dtype f16 --shape 20,1000",
        "golden.npy nz.npy --actual-layout FRACTAL_NZ",
        "nz.npy golden.npy --golden-layout FRACTAL_NZ",
        "wide.npy cube.bin --actual-layout FRACTAL_NZ",
        "wide.npy golden.npy --standard three-way-l2 --third golden.npy",
        "golden.npy golden.bin --second-run golden.bin --tile 32 --cores 8",
    ],
)
def test_two_files_that_hold_the_same(cli, tmp_path, words):
    wide, blocked = GOLDEN.astype("f4"), to_nz(GOLDEN, padding=7)
    np.save("wide.npy", wide)
    np.save("bits.npy", wide.astype(ml_dtypes.bfloat16).view("u2"))
    np.save("nz.npy", blocked)
    np.savez("both.npz", x=wide + 1, y=GOLDEN)
    wide.tofile("wide.bin")
    blocked.tofile("nz.bin")
    to_nz(wide, c0=16).tofile("cube.bin")
    (tmp_path / "atb.bin").write_bytes(atb_dump(blocked, 1, layout=29))
    (tmp_path / "Add.add.1.2").write_bytes(
        cann_dump([], [(blocked, 2, 29, (20, 1000))])
    )
    result = cli("compare", *words.split(), "--json")
    assert result.exit_code == 0, result.output
    assert (result.json["elements"], result.json["causes"]) == (20000, [])


def test_dirty_padding_is_noted(cli):
    to_nz(GOLDEN, padding=np.nan).tofile("nz.bin")
    result = cli("compare", "golden.npy", "nz.bin", "--actual-layout", "FRACTAL_NZ")
    assert result.exit_code == 0
    assert "12,256 elements of padding, of which 12,256 are not zero" in result.stdout


def test_a_log_is_judged_at_its_printed_precision(cli, tmp_path):
    values = GOLDEN[:2, :8].astype("f4") / 1000
    np.save("small.npy", values)
    printed = ", ".join(f"{value:f}" for value in values.flat)
    (tmp_path / "run.log").write_text(
        f"DumpTensor: desc=1, data_type=float\n[{printed}]"
    )
    result = cli("compare", "small.npy", "run.log", "--json")
    assert (result.exit_code, result.json["causes"]) == (0, [])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("golden.npy missing.npy", "missing.npy: cannot be read"),
        ("golden.bin golden.bin", "golden.bin: raw data with no known dtype"),
        ("golden.npy cut.bin", "needs 40000 bytes of data, but there are 38000"),
        ("golden.npy cut.bin", "float16 [19, 1000]"),
        ("golden.npy nz.bin", "padded as FRACTAL_NZ"),
        ("golden.npy nz.npy", "give --actual-layout FRACTAL_NZ"),
        ("golden.npy row.npy", "never broadcast"),
        ("golden.npy flat.npy", "may be reshaped or transposed"),
        ("golden.npy golden.bin --dtype f17", "unknown dtype 'f17'"),
        ("golden.npy golden.bin --actual-layout NC1HWC0", "needs the axes NCHW"),
        ("golden.npy golden.npy --standard ulp --rtol 1", "takes no rtol"),
        ("golden.npy golden.npy --tile 0", "at least 1"),
        ("golden.npy golden.npy --second-run row.npy", "row.npy"),
    ],
)
def test_input_that_cannot_be_used(cli, words, message):
    GOLDEN[:19].tofile("cut.bin")
    to_nz(GOLDEN).tofile("nz.bin")
    for name, array in {
        "nz": to_nz(GOLDEN),
        "row": GOLDEN[:1],
        "flat": GOLDEN.flat,
    }.items():
        np.save(name, array)
    result = cli("compare", *words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_empty_and_scalar_tensors(cli):
    np.save("empty.npy", GOLDEN[:0])
    np.save("one.npy", np.float32(1))
    np.save("nan.npy", np.float32("nan"))
    empty = cli("compare", "empty.npy", "empty.npy", "--json").json
    assert empty["verdict"] == "pass"
    result = cli("compare", "one.npy", "nan.npy", "--json").json
    assert (result["passed"], result["mismatches"], result["cosine"]) == (
        False,
        1,
        None,
    )


def test_a_report_never_replaces_an_input(cli):
    result = cli("compare", "golden.npy", "golden.bin", "--report", "./golden.npy")
    assert result.exit_code == 2
    assert "would be overwritten" in result.stderr
    assert np.array_equal(np.load("golden.npy"), GOLDEN)
