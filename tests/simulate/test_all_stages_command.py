from opscope.base import resource_path

EXAMPLES = resource_path("examples")


def test_the_planted_example(cli):
    log = EXAMPLES / "planted_miscompile" / "planted.log"
    result = cli("check", log, "--all-stages", "--json")
    report = result.json
    assert (result.exit_code, report["passed"]) == (1, False)
    assert report["device"] == "simulator"
    assert report["first_wrong_pass"] == "hivm-flatten-ops"
    assert report["outputs"][0]["mismatches"] == 3000
    *open_stages, library_calls = (stage["verdict"] for stage in report["stages"])
    assert (set(open_stages), library_calls) == ({"match", "mismatch"}, "unsupported")


def test_the_planted_race_is_mended_as_its_comment_says(cli, tmp_path):
    source = EXAMPLES / "planted_race" / "tiled_exp.mlir"
    (hazard,) = cli("check", source, "--all-stages", "--json").json["hazards"]
    assert (hazard["kind"], hazard["op"]) == ("race", "hivm.hir.load")
    assert "hivm.hir.load" in source.read_text().splitlines()[hazard["line"] - 1]
    mended = tmp_path / "mended.mlir"
    mended.write_text(source.read_text().replace("// hivm", "hivm"))
    result = cli("check", mended, "--all-stages", "--json")
    assert (result.exit_code, result.json["hazards"]) == (0, [])
    assert result.json["stages"][-1]["verdict"] == "unsupported"
    assert "func.call" in result.json["stages"][-1]["message"]


def test_a_scalar_that_the_kernel_lacks(cli, kernel):
    result = cli("check", kernel("masked_scale"), "--all-stages", "--scalar", "2=1")
    assert result.exit_code == 2
    assert "is not a scalar; those are: 4 (%n), 5 (%alpha)" in result.stderr
