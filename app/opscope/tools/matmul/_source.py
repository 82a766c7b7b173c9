"""The MLIR function of a case."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._types import MX_BLOCK, MX_SCALE


@dataclass(frozen=True)
class _Tensor:
    """A value and its type; a size of None is dynamic, and 0 is a size."""

    name: str
    sizes: tuple[int | None, ...]
    element: str

    @property
    def type(self) -> str:
        sizes = "".join(f"{'?' if size is None else size}x" for size in self.sizes)
        return f"tensor<{sizes}{self.element}>"

    def dim(self, name: str, axis: int) -> str:
        return f"{name} = tensor.dim {self.name}, %c{axis} : {self.type}"


def module_source(cases: Iterable[MatmulCase]) -> str:
    """The functions that `cases` need, each once."""
    return "\n".join(map(case_source, {c.function: c for c in cases}.values()))


def case_source(case: MatmulCase) -> str:
    m, _, n = case.static_sizes
    result = _Tensor("%acc", (m, n), case.types.accumulator.mlir)
    inputs = _mx_inputs(case) if case.types.scaled else _plain_inputs(case)
    arguments = [*inputs, result] if case.accumulate else inputs
    body = list(_dynamic_sizes(case, inputs[0], inputs[1]))
    if not case.accumulate:
        body += _zero_accumulator(result)
    body += (_mx_matmul if case.types.scaled else _matmul)(case, inputs, result)
    body.append(f"return %result : {result.type}")
    signature = ", ".join(f"{a.name}: {a.type}" for a in arguments)
    lines = "".join(f"  {line}\n" for line in body)
    return f"func.func @{case.function}({signature}) -> {result.type} {{\n{lines}}}\n"


def _plain_inputs(case: MatmulCase) -> list[_Tensor]:
    m, k, n = case.static_sizes
    element = case.types.input.mlir
    return [
        _Tensor("%lhs", (m, k), element),
        _Tensor("%rhs", (n, k) if case.transpose_rhs else (k, n), element),
    ]


def _mx_inputs(case: MatmulCase) -> list[_Tensor]:
    m, k, n = case.static_sizes
    blocks = None if k is None else -(-k // MX_BLOCK)
    width, element = MX_BLOCK, case.types.input.mlir
    if case.types.packed:
        width, element = MX_BLOCK // 2, "i8"
    return [
        _Tensor("%lhs", (m, blocks, width), element),
        _Tensor("%rhs", (n, blocks, width), element),
        _Tensor("%lhs_scales", (m, blocks), MX_SCALE.mlir),
        _Tensor("%rhs_scales", (n, blocks), MX_SCALE.mlir),
    ]


def _dynamic_sizes(case: MatmulCase, lhs: _Tensor, rhs: _Tensor) -> Iterator[str]:
    """Define those of %m, %k and %n that the body needs."""
    places = {"m": (lhs, 0), "k": (lhs, 1), "n": (rhs, 0 if case.transpose_rhs else 1)}
    needed = "mkn" if case.types.packed else "" if case.accumulate else "mn"
    used = {d: places[d] for d in case.dynamic if d in needed}
    for axis in sorted({axis for _, axis in used.values()}):
        yield f"%c{axis} = arith.constant {axis} : index"
    for letter, (tensor, axis) in used.items():
        yield tensor.dim(f"%{letter}", axis)


def _size_operands(tensor: _Tensor, letters: str) -> str:
    pairs = zip(letters, tensor.sizes, strict=False)
    return ", ".join(f"%{letter}" for letter, size in pairs if size is None)


def _zero_accumulator(acc: _Tensor) -> Iterator[str]:
    zero = "0" if acc.element.startswith("i") else "0.0"
    yield f"%zero = arith.constant {zero} : {acc.element}"
    yield f"%empty = tensor.empty({_size_operands(acc, 'mn')}) : {acc.type}"
    yield (
        f"%acc = linalg.fill ins(%zero : {acc.element}) outs(%empty : {acc.type})"
        f" -> {acc.type}"
    )


def _matmul(case: MatmulCase, inputs: list[_Tensor], acc: _Tensor) -> Iterator[str]:
    yield "%result = linalg.matmul"
    if case.transpose_rhs:
        yield from _indexing_maps("m, n, k", ("m, k", "n, k", "m, n"), "  ", "")
    if case.tiling.vector:
        yield "  {"
        yield from _compilation_info(case, (case.tiling.vector.k,))
        yield "  }"
    yield f"  {_operands(inputs, acc)} -> {acc.type}"


def _mx_matmul(case: MatmulCase, inputs: list[_Tensor], acc: _Tensor) -> Iterator[str]:
    element, scale, wide = case.types.input.mlir, MX_SCALE.mlir, acc.element
    operands = list(inputs)
    if case.types.packed:
        for index, letters in enumerate(("mk", "nk")):
            raw = inputs[index]
            unpacked = _Tensor(f"{raw.name}_f4", (*raw.sizes[:2], MX_BLOCK), element)
            sizes = f"{{{_size_operands(raw, letters)}}}" * (None in raw.sizes)
            yield (
                f"{unpacked.name} = flow.tensor.bitcast {raw.name} : {raw.type}{sizes}"
                f" -> {unpacked.type}{sizes}"
            )
            operands[index] = unpacked
    yield "%result = linalg.generic {"
    maps = ("m, kb, b", "n, kb, b", "m, kb", "n, kb", "m, n")
    yield from _indexing_maps("m, n, kb, b", maps, "    ", ",")
    iterators = (
        '    iterator_types = ["parallel", "parallel", "reduction", "reduction"]'
    )
    if vector := case.tiling.vector:
        yield f"{iterators},"
        blocks = max(1, vector.k // MX_BLOCK)
        yield from _compilation_info(case, (blocks, min(vector.k, MX_BLOCK)))
    else:
        yield iterators
    yield f"  }} {_operands(operands, acc)} {{"
    yield (
        f"^bb0(%a: {element}, %b: {element}, %a_scale: {scale}, %b_scale: {scale}, "
        f"%sum: {wide}):"
    )
    for side in ("%a", "%b"):
        yield (
            f"  {side}_wide = arith.scaling_extf {side}, {side}_scale : {element}, "
            f"{scale} to {wide}"
        )
    yield f"  %product = arith.mulf %a_wide, %b_wide : {wide}"
    yield f"  %next = arith.addf %sum, %product : {wide}"
    yield f"  linalg.yield %next : {wide}"
    yield f"}} -> {acc.type}"


def _operands(inputs: list[_Tensor], acc: _Tensor) -> str:
    names = ", ".join(tensor.name for tensor in inputs)
    types = ", ".join(tensor.type for tensor in inputs)
    return f"ins({names} : {types}) outs({acc.name} : {acc.type})"


def _indexing_maps(
    loops: str, results: tuple[str, ...], indent: str, end: str
) -> Iterator[str]:
    yield f"{indent}indexing_maps = ["
    for index, result in enumerate(results, 1):
        tail = f"]{end}" if index == len(results) else ","
        yield f"{indent}  affine_map<({loops}) -> ({result})>{tail}"


def _compilation_info(case: MatmulCase, reduction: tuple[int, ...]) -> Iterator[str]:
    """IREE lists sizes in loop order: M, N, then the reduction loops."""
    workgroup, vector = case.tiling.workgroup, case.tiling.vector
    assert workgroup
    assert vector
    untiled = [0] * len(reduction)
    yield "    compilation_info = #iree_codegen.compilation_info<"
    yield "      lowering_config = #iree_cpu.lowering_config<"
    yield f"        distribution = {[*workgroup, *untiled]},"
    yield f"        vector_common_parallel = {[vector.m, vector.n, *untiled]},"
    yield f"        vector_reduction = {[0, 0, *reduction]}>,"
    yield "      translation_info = #iree_codegen.translation_info<"
    yield "        pipeline = #iree_cpu.pipeline<DoubleTilingExpert>>>"
