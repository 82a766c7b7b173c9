"""Exports the programs and blocks through torch-mlir, and stores PyTorch's own results.

    python tests/golden/export_programs.py [PROGRAM...]

This needs torch and torch-mlir; the tests need only what it writes.
"""

import inspect
import json
import lzma
import sys
from pathlib import Path

import pytorch_blocks  # noqa: F401 (adds to PROGRAMS)
import torch
from pytorch_programs import FORMS, PROGRAMS, TENSORS, direct_calls
from torch.utils._pytree import tree_leaves
from torch_mlir import fx
from torch_mlir.extras.fx_importer import TORCH_DTYPE_TO_MLIR_TYPE_ASM
from torch_mlir.passmanager import PassManager

FOLDER = Path(__file__).parent / "exported"
LOWERING = (
    "builtin.module(func.func(torch-match-quantized-custom-ops, canonicalize, "
    "torch-recompose-complex-ops, torch-decompose-complex-ops, canonicalize))"
)
ELEMENT_TYPES = TORCH_DTYPE_TO_MLIR_TYPE_ASM | {
    torch.uint16: "ui16",
    torch.uint64: "ui64",
    torch.qint32: "!torch.qint32",
}


class Program(torch.nn.Module):
    def __init__(self, function, model):
        super().__init__()
        self.function, self.model = function, model

    def forward(self, *inputs):
        return tuple(tree_leaves(self.function(*inputs)))


def export(name):
    function, options = PROGRAMS[name]
    names = list(inspect.signature(function).parameters)
    inputs = tuple(TENSORS[name] for name in names)
    module = Program(function, options.get("model"))
    rows = torch.export.Dim("rows", min=3, max=500)
    dynamic = tuple(
        {0: rows} if n in options.get("dynamic", ()) else None for n in names
    )
    stored = {"inputs": pack(inputs), "outputs": pack(module(*inputs)), "forms": {}}
    for form in options.get("forms", FORMS):
        imported = fx.export_and_import(
            torch.export.export(module, inputs, dynamic_shapes=(dynamic,)),
            func_name=name,
            import_symbolic_shape_expressions=True,
            decomposition_table=None if form in ("decomposed", "linalg") else {},
            output_type="linalg-on-tensors" if form == "linalg" else "raw",
        )
        if form == "lowered":
            PassManager.parse(LOWERING, imported.context).run(imported.operation)
        stored["forms"][form] = str(imported)
    store(name, stored)


def store(name, stored):
    with lzma.open(FOLDER / f"{name}.json.xz", "wt") as file:
        json.dump(stored, file)


def pack(tensors):
    def raw(x):
        flat = x.detach().resolve_conj().flatten()
        return (
            flat.new_empty(flat.shape).copy_(flat).view(torch.uint8).numpy().tobytes()
        )

    def held(x):
        if x.is_quantized:
            return x.int_repr()
        return x.view(torch.uint8) if x.dtype == torch.float4_e2m1fn_x2 else x

    return [
        {"dtype": str(x.dtype), "shape": list(x.shape), "hex": raw(x).hex()}
        for x in map(held, tensors)
    ]


class Recorder:
    """Calls PyTorch's ops, and writes each call down as a ``torch.operator``."""

    def __init__(self):
        self.lines, self.inputs, self.outputs, self.named = [], [], [], []

    def __call__(self, name, *args, spelt=None):
        namespace, packet, overload = [*name.split("."), "default"][:3]
        function = getattr(getattr(getattr(torch.ops, namespace), packet), overload)
        pairs = list(zip(function._schema.arguments, args, strict=True))
        returned = function(
            *(x for parameter, x in pairs if not parameter.kwarg_only),
            **{parameter.name: x for parameter, x in pairs if parameter.kwarg_only},
        )
        results = returned if isinstance(returned, tuple) else [returned]
        results = [result for result in results if result is not None]
        operands = [self.operand(arg) for arg in args]
        self.emit(f'torch.operator "torch.{spelt or name}"', operands, args, results)
        first = results[0] if results else []
        if not isinstance(first, list):
            self.outputs.append((self.named[-len(results)][0], first))
        return returned

    def emit(self, head, operands, args, results):
        names = [self.name(result) for result in results]
        types = [", ".join(map(mlir_type, values)) for values in (args, results)]
        call = f"{head}({', '.join(operands)}) : ({types[0]}) -> ({types[1]})"
        self.lines.append(f"{', '.join(names)} = {call}" if names else call)

    def name(self, value):
        self.named.append((f"%{len(self.named)}", value))
        return self.named[-1][0]

    def operand(self, value):
        if isinstance(value, torch.Tensor | list):
            for name, known in self.named:
                if known is value:
                    return name
        if isinstance(value, torch.Tensor):
            self.inputs.append((self.name(value), value))
        elif isinstance(value, list):
            items = [self.operand(item) for item in value]
            self.emit('"torch.prim.ListConstruct"', items, value, [value])
        else:
            kind = mlir_type(value).removeprefix("!torch.")
            literal = "" if value is None else json.dumps(value)
            self.lines.append(f"{self.name(value)} = torch.constant.{kind} {literal}")
        return self.named[-1][0]


def mlir_type(value):
    if isinstance(value, torch.Tensor):
        return f"!torch.vtensor<{list(value.shape)},{ELEMENT_TYPES[value.dtype]}>"
    if isinstance(value, list):
        kind = type(value[0]).__name__.replace("Tensor", "vtensor")
        return f"!torch.list<{kind}>"
    kinds = {type(None): "none"}
    return f"!torch.{kinds.get(type(value), type(value).__name__)}"


def export_direct_calls():
    calls = Recorder()
    names = list(inspect.signature(direct_calls).parameters)[1:]
    direct_calls(calls, *(TENSORS[name] for name in names))
    parameters = ", ".join(f"{name}: {mlir_type(x)}" for name, x in calls.inputs)
    types = ", ".join(mlir_type(y) for _, y in calls.outputs)
    returned = ", ".join(name for name, _ in calls.outputs)
    lines = [*calls.lines, f"return {returned} : {types}", "}"]
    text = "\n".join([f"func.func @direct_calls({parameters}) -> ({types}) {{", *lines])
    outputs = [
        torch.as_tensor(y, dtype=torch.float64 if isinstance(y, float) else None)
        for _, y in calls.outputs
    ]
    inputs = pack(x for _, x in calls.inputs)
    store(
        "direct_calls",
        {"inputs": inputs, "outputs": pack(outputs), "forms": {"whole": text}},
    )


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    export_direct_calls()
    for name in sys.argv[1:] or PROGRAMS:
        export(name)
