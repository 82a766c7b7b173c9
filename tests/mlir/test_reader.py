import math
import pickle
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opscope.base import InputError, OpscopeError, Settings, Task, has_tool
from opscope.mlir import LocationReader, ir
from opscope.mlir.ir._reader import read_generic
from opscope.mlir.ir._source import Source

needs_ascend = pytest.mark.skipif(
    not has_tool("bishengir-opt", Settings()), reason="no Ascend compiler here"
)
TOOLS = ["iree-opt", pytest.param("bishengir-opt", marks=needs_ascend)]


def parse(text, **options):
    return ir.parse(text, settings=Settings(), task=Task(), **options)


def attributes(text, tool=None, tail=""):
    module = parse(f"module attributes {{{text}}} {{}}\n{tail}", tool=tool)
    return {name[2:]: value for name, value in module.root.attributes.items()}


def test_ops_keep_the_lines_and_names_of_the_source(cases):
    path = cases / "kernels/bias_softmax.mlir"
    kernel = ir.read_module(path, settings=Settings(), task=Task()).entry()
    x, bias = kernel.body.arguments
    one, add = kernel.body.operations[:2]
    assert (x.name, bias.name, one.result.name) == ("%x", "%bias", "%int1")
    assert (add.name, add.operands) == ("torch.aten.add.Tensor", (x, bias, one.result))
    assert add.location == (path, 4, 8)
    assert add.parent is kernel
    assert (x.type.shape, x.type.dtype) == ((100, 1000), np.float16)


LOCATED = """\
#here = loc("模型 a.py":7:3)
func.func @f(%a: f32 loc("x")) -> f32 { // loc( in a comment
  %m = memref.alloc() : memref<4xf32> loc(unknown)
  %b = arith.negf %a : f32 loc(callsite("inner"(#here) at "b.py":9:1))
  return %b : f32 loc(fused<"why">[#here, "c.py":1:1])
}
"""


def test_recorded_locations_win_only_on_request():
    def place(**options):
        return parse(LOCATED, **options).entry().body.operations[1].location

    assert place() == (None, 4, 8)
    assert place(keep_locations=True) == (Path("模型 a.py"), 7, 3)
    lines = LocationReader(LOCATED).of_lines(LOCATED.split("\n"))
    assert [places[0] for places in lines[3:5]] == [(Path("模型 a.py"), 7, 3)] * 2


@pytest.mark.parametrize("tool", TOOLS)
def test_attributes_become_python_values(tool):
    found = attributes(
        r"""a.int = -3 : i8, a.inf = 0xFC00 : f16, a.float = 1.5e-3, a.unit,
        a.text = "算子 \"> : }", a.list = [1, [true], {k = @m::@"f g"}], a.type = i1,
        a.array = array<i64: 1, -9223372036854775808>, a.none = array<i32>,
        a.enum = #linalg.iterator_type<parallel>, a.fast = #arith.fastmath<nnan,ninf>,
        a.buffer = memref<4x?xbf16, strided<[?, 1], offset: 8>, 3>,
        a.function = (tensor<*xf32>, vector<[4]xi8>) -> (index, !torch.list<int>)""",
        tool,
    )
    buffer, function = found.pop("buffer"), found.pop("function")
    assert found == {
        "int": -3,
        "inf": -math.inf,
        "float": 1.5e-3,
        "unit": True,
        "text": '算子 "> : }',
        "list": (1, (True,), {"k": ir.SymbolRef(("m", "f g"))}),
        "type": ir.ScalarType("i1"),
        "array": (1, -(2**63)),
        "none": (),
        "enum": ir.DialectAttribute("linalg.iterator_type", "parallel"),
        "fast": ir.DialectAttribute("arith.fastmath", "nnan,ninf"),
    }
    assert (buffer.shape, buffer.dtype) == ((4, None), ml_dtypes.bfloat16)
    assert (buffer.layout, buffer.space) == (ir.StridedLayout((None, 1), 8), 3)
    assert [t.shape for t in function.inputs] == [None, (4,)]
    assert (function.results[1].name, function.results[1].body) == ("torch.list", "int")


@pytest.mark.parametrize("tool", TOOLS)
def test_constants_are_decoded(tool):
    flags = [i % 3 == 0 for i in range(131)]
    found = attributes(
        f"""a.splat = dense<0xFF80> : tensor<2x3xbf16>,
        a.empty = dense<> : tensor<0xi8>,
        a.nested = dense<[[1, -2], [3, 4]]> : tensor<2x2xi16>,
        a.long = dense<{list(range(200))}> : tensor<200xui8>,
        a.flags = dense<{str(flags).lower()}> : tensor<131xi1>,
        a.complex = dense<[(1.0, 2.0), (3.0, -4.0)]> : tensor<2xcomplex<f32>>,
        a.blob = dense_resource<w.1> : tensor<2xf32>,
        a.elided = dense_resource<__elided__> : tensor<2xf32>""",
        tool,
        '{-# dialect_resources: {builtin: {w.1: "0x040000000000803F000000C0"}} #-}',
    )
    with pytest.raises(InputError, match="not in the file"):
        _ = found.pop("elided").array
    assert {name: dense.array.tolist() for name, dense in found.items()} == {
        "splat": [[-math.inf] * 3] * 2,
        "empty": [],
        "nested": [[1, -2], [3, 4]],
        "long": list(range(200)),
        "flags": flags,
        "complex": [1 + 2j, 3 - 4j],
        "blob": [1.0, -2.0],
    }


def test_semi_affine_maps_and_sets():
    found = attributes(
        """a.map = affine_map<(i, j)[n] -> (j, 24 floordiv n - i * n, -i ceildiv 4,
                                            (i - 9) mod n)>,
        a.set = affine_set<(i)[n] : (n - i - 1 >= 0, i mod 2 == 0)>"""
    )
    affine = pickle.loads(pickle.dumps(found["map"]))
    assert affine.evaluate((7, 2, 5)) == (2, -31, -1, 3)
    assert affine.evaluate((np.arange(3), 0, 5))[3].tolist() == [1, 2, 3]
    assert affine.positions == (1, None, None, None)
    assert [i for i in range(9) if found["set"].contains((i, 5))] == [0, 2, 4]


BRANCHES = """
func.func private @helper(%c: i1, %a: f32) -> f32 {
  cf.br ^second
^third(%p: f32):
  %sum = arith.addf %p, %r#1 : f32
  return %sum : f32
^second:
  %r:2 = scf.if %c -> (f32, f32) { scf.yield %a, %a : f32, f32 }
         else { scf.yield %a, %a : f32, f32 }
  cf.cond_br %c, ^third(%r#0 : f32), ^second
}
func.func private @declared()
func.func @kernel(%c: i1, %a: f32) -> f32 {
  %0 = call @helper(%c, %a) : (i1, f32) -> f32
  return %0 : f32
}
"""


@pytest.mark.parametrize("tool", TOOLS)
def test_regions_blocks_and_uses_before_definitions(tool):
    module = parse(BRANCHES, tool=tool)
    assert module.entry() is module.functions["kernel"]
    _, third, second = module.entry("helper").regions[0].blocks
    choice, branch = second.operations
    assert len(choice.regions) == 2
    assert third.operations[0].operands[1] is choice.results[1]
    assert (choice.results[1].name, choice.results[1].owner) == ("%r#1", choice)
    assert branch.successors == (third, second)
    assert [len(group) for group in branch.operand_groups()] == [1, 1, 0]
    with pytest.raises(InputError, match="it has helper, kernel"):
        module.entry("declared")


def test_errors_have_a_place_in_characters():
    text = 'func.func @f() attributes {a = "算子"} { return %gone : f32 } loc("x":9:9)'
    (problem,) = ir.verify(text, Path("k.mlir"), Settings(), Task())
    assert (problem.severity, problem.line) == ("error", 1)
    assert text[problem.column - 1 : problem.end_column - 1] == "%gone"
    with pytest.raises(InputError, match=r"k.mlir:1:\d+: use of undeclared SSA value"):
        parse(text, path=Path("k.mlir"))
    assert ir.verify(BRANCHES, None, Settings(), Task()) == ()


@needs_ascend
def test_the_tool_that_reads_furthest_gives_the_error():
    old = """func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {
      %0 = linalg.elemwise_unary ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>)
           -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }"""
    assert parse(old).tool == "bishengir-opt"
    with pytest.raises(InputError, match="line 4: use of undeclared"):
        parse(old.replace("return %0", "return %1"))


@pytest.mark.parametrize("tool", TOOLS)
def test_many_texts_in_one_run(tool):
    texts = ["// -----// IR Dump\n" + LOCATED, "\nnonsense", BRANCHES, LOCATED]
    first, broken, branches, last = ir.parse_many(
        texts, tool=tool, settings=Settings(), task=Task()
    )
    assert (type(broken), broken.line) == (InputError, 2)
    assert branches.entry().location == (None, 13, 1)
    for module in (first, last):
        assert module.entry().body.operations[1].location.line == 7


GENERIC = """"builtin.module"() ({
  "func.func"() <{function_type = (f32) -> (), sym_name = "f"}> ({
  ^bb0(%arg0: memref<?xf32, strided<[1], offset: ?>> loc("a":1:2)):
    %0:2 = "a.b"(%arg0)[^bb0] {m = affine_map<(d0) -> (d0 + 1)>} : (f32) -> (i1, f32)
    %1 = "a.c"() <{v = dense<[1, 2]> : tensor<2xi8>, w = 0x7C00 : f16}> : () -> !t.x<1>
  }) : () -> () loc(unknown)
}) : () -> ()"""
PLACES = st.integers(0, len(GENERIC))


@given(PLACES, st.integers(0, 30), st.text('<>(){}[]"%^#!@:,=-x?09 \n\\', max_size=4))
def test_damaged_generic_text_gives_ops_or_a_clear_error(start, length, insertion):
    text = GENERIC[:start] + insertion + GENERIC[start + length :]
    try:
        root = read_generic(text, Source("", None, keep_locations=False), Task())
    except OpscopeError as error:
        assert "cannot be read" in str(error)  # noqa: PT017
    else:
        assert all(op.parent for op in list(root.walk())[1:])


@pytest.mark.parametrize(
    ("comment", "attribute", "tool"),
    [("// no hivm.hir op", "", "iree-opt"), ("// {-#", "hacc.entry", "bishengir-opt")],
)
def test_comments_do_not_choose_the_tool(comment, attribute, tool):
    if not has_tool(tool, Settings()):
        pytest.skip(f"{tool} is not installed")
    text = f"{comment}\nfunc.func @f() attributes {{{attribute}}} {{ return }}"
    assert ir.parse(text, settings=Settings(), task=Task()).tool == tool
