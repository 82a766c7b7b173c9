"""A suite on an Ascend C matmul."""

from tests.ascendc.cpu.running import example

from opscope.base import resource_path

SUITE = "--types", "i8:i32", "--shapes", "333x50x171", "--shapes", "9x9x9+", "--json"


def test_an_operator_passes_the_cases_that_it_can_express(cli):
    folder = resource_path("examples", "matmul_object")
    result = cli("matmul", "--operator", folder, *SUITE, "--rhs", "both")
    assert (result.exit_code, result.json["left_out"]) == (0, 2)
    assert [case["status"] for case in result.json["cases"]] == ["passed"] * 2


def test_a_hazard_and_an_undeclared_type_fail_their_cases(cli, tmp_path):
    untailed = "op_kernel/*.cpp", "mm.SetTail(", "(void)("
    folder = example("matmul_object", tmp_path, untailed)
    result = cli("matmul", "--operator", folder, *SUITE, "--types", "f64:f64")
    first, second = result.json["cases"]
    assert (result.exit_code, first["status"]) == (1, "run-error")
    assert "matmul_object.cpp" in first["message"]
    assert second["status"] == "cannot-compile"
