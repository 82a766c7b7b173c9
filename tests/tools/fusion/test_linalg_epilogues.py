"""Linalg sources, written by hand or by a real lowering; and the command."""

import pytest

from opscope.base import Settings, Task, find_tool, has_tool, run_process
from opscope.tools.fusion import explain_fusion

T = "tensor<4x4xf32>"
SAME = "affine_map<(i, j) -> (i, j)>"
MATMUL = f"%mm = linalg.matmul ins(%a, %b : {T}, {T}) outs(%c : {T}) -> {T}"


def function(*lines, result=T):
    arguments = f"%a: {T}, %b: {T}, %c: {T}, %v: tensor<4xf32>, %s: f32"
    body = "\n".join(lines)
    return f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def generic(source, out, body, index=SAME):
    return (
        f"%r = linalg.generic {{indexing_maps = [{index}, {SAME}], iterator_types = "
        f'["parallel", "parallel"]}} ins({source} : {T}) outs({out} : {T}) {{ '
        f"^bb0(%x: f32, %out: f32): {body} linalg.yield %y : f32 }} -> {T}"
    )


def explain(text):
    return explain_fusion(text, settings=Settings(), task=Task())


def code(explanation):
    return [statement.expression for statement in explanation.code]


def test_named_ops_and_arithmetic_on_whole_tensors():
    (found,) = explain(
        function(
            MATMUL,
            f"%0 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%c : {T}) "
            "dimensions = [1]",
            f"%1 = linalg.map {{ arith.mulf }} ins(%mm, %0 : {T}, {T}) outs(%c : {T})",
            f"%2 = linalg.fill ins(%s : f32) outs(%mm : {T}) -> {T}",
            f"%3 = linalg.transpose ins(%a : {T}) outs(%c : {T}) permutation = [1, 0]",
            f"%r = math.fma %1, %2, %3 : {T}",
        )
    )
    assert code(found) == [
        "%v[row]",
        "mm * r0",
        "%a[col*M + row]",
        "fma(r1, %s, r2)",
        "r3",
    ]


def test_an_outs_operand_counts_only_if_the_body_reads_it():
    (unread,) = explain(
        function(MATMUL, generic("%mm", "%a", "%y = math.exp %x : f32"))
    )
    assert unread.inputs == ()
    adding = "%y = arith.addf %x, %out : f32"
    (read,) = explain(function(MATMUL, generic("%a", "%mm", adding)))
    assert code(read) == ["%a[row*N + col]", "r0 + mm", "r1"]


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        (
            generic(
                "%mm",
                "%c",
                "%y = math.exp %x : f32",
                SAME.replace("> (i, j", "> (j, i"),
            ),
            "needs element (d1, d0) of %mm",
        ),
        (
            generic(
                "%a",
                "%c",
                f"%i = linalg.index 1 : index %y = tensor.extract %mm[%i, %i] : {T}",
            ),
            "do not follow from the coordinate",
        ),
        (
            f"%r = linalg.softmax dimension(1) ins(%mm : {T}) outs(%c : {T}) -> {T}",
            "combines many elements",
        ),
    ],
)
def test_blockers(op, reason):
    (found,) = explain(function(MATMUL, op))
    assert found.blocker.source.line == 3
    assert reason in found.blocker.reason


def test_a_scalar_taken_from_the_result_blocks():
    (found,) = explain(
        function(
            MATMUL,
            "%i = arith.constant 0 : index",
            f"%corner = tensor.extract %mm[%i, %i] : {T}",
            generic("%mm", "%c", "%y = arith.divf %x, %corner : f32"),
        )
    )
    assert (found.blocker.source.op, found.fused) == ("tensor.extract", ())


def test_a_contracting_generic_is_a_matmul_and_a_sum_of_products_is_not():
    def contraction(name, lhs, maps, out, kind):
        indexing = ", ".join(f"affine_map<(i, j, k) -> ({m})>" for m in maps)
        return (
            f"{name} = linalg.generic {{indexing_maps = [{indexing}], iterator_types = "
            f'["parallel", "{kind}", "reduction"]}} ins({lhs}, %b : {T}, {T}) '
            f"outs({out}) {{ ^bb0(%x: f32, %y: f32, %z: f32): "
            "%p = arith.mulf %x, %y : f32 %q = arith.addf %z, %p : f32 "
            f"linalg.yield %q : f32 }} -> {out.split(': ')[1]}"
        )

    (found,) = explain(
        function(
            contraction("%mm", "%a", ["i, k", "j, k", "i, j"], f"%c : {T}", "parallel"),
            contraction(
                "%r", "%mm", ["i, j", "i, k", "i"], "%v : tensor<4xf32>", "reduction"
            ),
            result="tensor<4xf32>",
        )
    )
    assert (found.matmul.result, found.blocker.source.result) == ("%mm", "%r")


def test_a_matmul_inside_a_loop():
    (found,) = explain(
        function(
            "%i = arith.constant 1 : index",
            f"%half = arith.constant dense<0.5> : {T}",
            f"%r = scf.for %n = %i to %i step %i iter_args(%x = %a) -> {T} {{",
            MATMUL,
            f"%0 = arith.mulf %mm, %half : {T}",
            f"%1 = arith.addf %0, %x : {T}",
            f"scf.yield %1 : {T} }}",
        )
    )
    assert code(found) == ["mm * 0.5", "%x[row*N + col]", "r0 + r1", "r2"]


@pytest.mark.skipif(not has_tool("bishengir-opt", Settings()), reason="no Ascend wheel")
@pytest.mark.parametrize("backend", ["linalg-on-tensors", "named-op"])
def test_real_lowerings_keep_the_verdict_and_the_offset(cases, backend):
    lowered = run_process(
        [
            find_tool("bishengir-opt", Settings()),
            f"--torch-backend-to-{backend}-backend-pipeline",
            cases / "kernels" / "matmul_bias_relu.mlir",
        ],
        task=Task(),
        timeout=200,
    )
    (found,) = explain(lowered.stdout)
    assert found.fusible
    assert [(load.name, load.offset) for load in found.inputs] == [("%arg2", "col")]


def test_the_command_on_a_fusible_kernel(cli, cases):
    result = cli("fusion", cases / "kernels" / "matmul_bias_relu.mlir", "--json")
    assert (result.exit_code, result.json["fusible"]) == (0, True)
    assert result.json["blocker"] is None
    (bias,) = result.json["inputs"]
    assert (bias["name"], bias["offset"]) == ("%bias", "col")
    assert {"rule": "D3", "lines": [5], "matmul": 0} in result.json["steps"]


def test_the_command_on_attention(cli, cases):
    path = cases / "pytorch" / "causal_attention.mlir"
    result = cli("fusion", path, "--json")
    assert (result.exit_code, result.json["fusible"]) == (1, False)
    assert result.json["blocker"].startswith("torch.aten.max.dim at line 33")
    assert [matmul["fusible"] for matmul in result.json["matmuls"]] == [False, True]
    assert "not of a compiler" in cli("fusion", path).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (function(f"%r = math.exp %a : {T}"), "holds no matmul"),
        (function("%r = oops"), ":2:"),
        (
            "func.func @f(%a: memref<4x4xf32>) { linalg.matmul ins(%a, %a : "
            "memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>) return }",
            "writes to a buffer",
        ),
    ],
)
def test_the_command_names_what_it_cannot_use(cli, tmp_path, text, cause):
    path = tmp_path / "算子 one.mlir"
    path.write_text(text)
    result = cli("fusion", path, "--json")
    assert result.exit_code == 2
    assert str(path) in result.stderr
    assert cause in result.stderr
