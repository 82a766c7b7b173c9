"""Writes a torch kernel as a Python file that needs only NumPy and ml_dtypes.

Nothing from the IR is pasted in: numbers and strings are written by `ascii`, and the
names of values are reduced to identifiers that clash with nothing in the script.
"""

import base64
import builtins
import inspect
import keyword
import math
import re
import sys
import zlib
from typing import Any

import numpy as np

from opscope.base import UnsupportedError
from opscope.golden import _graph as graph
from opscope.golden import _script_runtime as runtime
from opscope.golden._bundle import Bundle
from opscope.golden._inputs import dtype_for, is_torch_scalar
from opscope.golden._run import output_types
from opscope.interpret import torch
from opscope.mlir import ir
from opscope.tensors import Array, dtype_of, is_complex

_HEADER = '''\
"""A NumPy reference for one kernel, exported by Opscope.

Run: python THIS_FILE INPUT.npy... --out DIR    (writes DIR/output_N.npy)
{mode} The comments give the kernel's lines.
"""'''
_MOST_ELEMENTS_SPELT_OUT = 32
_ENTRY = "golden"


def export_script(
    module: ir.Module, entry: str | None = None, *, float64: bool = False
) -> str:
    function = module.entry(entry)
    output_types(function)  # refuses what cannot be an output
    # The helpers' names are known only after a first pass.
    helpers = _Writer(module, function, float64, set()).bundle.definitions
    return _Writer(module, function, float64, set(helpers)).text()


class _Writer:
    def __init__(
        self, module: ir.Module, entry: ir.Operation, float64: bool, taken: set[str]
    ) -> None:
        self._module, self._entry, self._float64 = module, entry, float64
        self.bundle = Bundle()
        self._taken = taken | {_ENTRY, "np", "ml_dtypes", *sys.stdlib_module_names}
        self._taken |= {*keyword.kwlist, *dir(builtins)}
        self._code: dict[ir.Value, str] = {}
        self._blobs: list[str] = []
        functions = graph.reachable_functions(module, entry)
        self._functions = {
            f: _ENTRY if f is entry else self._identifier(f.attributes["sym_name"])
            for f in functions
        }
        self._kernel = [self._function(function) for function in functions]
        self._main = self._main_call()

    def text(self) -> str:
        imports = self.bundle.imports | {"import ml_dtypes", "import numpy as np"}
        standard = {i for i in imports if i.split()[1] in sys.stdlib_module_names}
        mode = (
            "All floats are float64."
            if self._float64
            else "Each result is rounded to its declared type."
        )
        head = [sorted(standard), sorted(imports - standard)]
        parts = [
            "\n\n".join([_HEADER.format(mode=mode), *map("\n".join, head)]),
            *self._kernel,
            "# The ops, with PyTorch's semantics, and the command line.",
            *self.bundle.definitions.values(),
            *self._blobs,
            f'if __name__ == "__main__":\n{self._main}\n',
        ]
        return "\n\n\n".join(parts)

    def _identifier(self, name: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40]
        found = stem = stem if stem[:1].isalpha() else f"v{stem}"
        number = 1
        while found in self._taken:
            number += 1
            found = f"{stem}_{number}"
        self._taken.add(found)
        return found

    def _name(self, value: ir.Value) -> str:
        self._code[value] = self._identifier(value.name)
        return self._code[value]

    def _main_call(self) -> str:
        rows = []
        for argument in self._entry.body.arguments:
            dtype = _dtype_code(dtype_for(argument, self._entry))
            shape = getattr(argument.type, "shape", ())
            rows.append(
                f"        ({dtype}, {shape and list(shape)}),".replace("()", "[]")
            )
        main = self.bundle.add(runtime.main)
        return "\n".join([f"    {main}({_ENTRY}, [", *rows, "    ])"])

    def _function(self, function: ir.Operation) -> str:
        arguments = function.body.arguments
        header = (
            f"def {self._functions[function]}({', '.join(map(self._name, arguments))}):"
        )
        lines = []
        for value in arguments if function is self._entry else ():
            name, dtype = self._code[value], dtype_for(value, function)
            if is_torch_scalar(value.type):
                lines.append(f"{name} = np.asarray({name}).item()")
            elif value.type.is_quantised:
                lines.append(f"{name} = [{name}, None, None]")
            elif self._float64 and dtype_of(dtype).is_float:
                lines.append(f"{name} = {name}.astype({_dtype_code(_double(dtype))})")
        lines += self._block(function.body, "return")
        return "\n".join([header, *_indented(lines)])

    def _block(self, block: ir.Block, ending: str) -> list[str]:
        """`ending` takes the list of values that the block yields."""
        lines = []
        for op in block.operations[:-1]:
            if statements := self._statements(op):
                place = f"  # line {op.location.line}" if op.location.line else ""
                lines += [statements[0] + place, *statements[1:]]
        last = block.operations[-1]
        yielded = (
            self._code[value]
            + "[0]" * (value.type.is_quantised and last.parent is self._entry)
            for value in last.operands
        )
        return [*lines, f"{ending} [{', '.join(yielded)}]"]

    def _branch(self, op: ir.Operation, condition: str) -> list[str]:
        ending = f"[{', '.join(map(self._name, op.results))}] ="
        yes, no = (self._block(region.blocks[0], ending) for region in op.regions)
        return [f"if {condition}:", *_indented(yes), "else:", *_indented(no)]

    def _loop(self, op: ir.Operation, operands: list[str]) -> list[str]:
        counter, *carried = map(self._name, op.body.arguments)
        self._code |= dict(zip(op.results, carried, strict=True))
        again = self._identifier("again")
        ending = f"[{', '.join([again, *carried])}] ="
        body = [f"if not {again}:", "    break", *self._block(op.body, ending)]
        return [
            f"{ending} [{', '.join(operands[1:])}]",
            f"for {counter} in range({operands[0]}):",
            *_indented(body),
        ]

    def _statements(self, op: ir.Operation) -> list[str]:
        """None for constants and lists, which are written where they are used."""
        operands = [self._code[value] for value in op.operands]
        if op.name == "torch.prim.If":
            return self._branch(op, operands[0])
        if op.name == "torch.prim.Loop":
            return self._loop(op, operands)
        if called := graph.callee(self._module, op):
            call = f"{self._functions[called]}({', '.join(operands)})"
            return [f"[{', '.join(map(self._name, op.results))}] = {call}"]
        if op.dialect != "torch":
            raise UnsupportedError(
                f"{op.name} cannot be exported: scripts are made from torch ops only",
                *op.location,
            )
        if op.name == "torch.prim.ListConstruct":
            self._code[op.result] = f"[{', '.join(operands)}]"
            return []
        if op.name not in torch.CONSTANTS:
            return self._call(op, operands)
        value = torch.constant_value(op)
        if isinstance(value, np.ndarray):
            code = self._tensor(value)
            if torch.needs_own_memory(op):
                code = f"{self.bundle.add(torch.fresh)}({code})"
            return [f"{self._name(op.result)} = {code}"]
        self._code[op.result] = _literal(value)
        return []

    def _call(self, op: ir.Operation, operands: list[str]) -> list[str]:
        call = torch.resolve(op)
        if call.function is torch.ignore:
            self._code |= dict.fromkeys(op.results, "None")
            return []
        if call.function is torch.same:
            code = operands[0]
        else:
            arguments = _arguments(call, operands)
            code = f"{self.bundle.add(call.function)}({', '.join(arguments)})"
        names = [self._name(value) for value in op.results]
        if not names:
            return [code]

        def finished(code: str, dtype: np.dtype[Any] | None) -> str:
            code = self._rounded(code, dtype)
            if call.in_place:
                return f"{self.bundle.add(torch.store)}({operands[0]}, {code})"
            copied = call.copied and dtype
            return f"{self.bundle.add(torch.fresh)}({code})" if copied else code

        if len(names) == 1:
            index = "[0]" if op.name.endswith("Unpack") else ""
            return [f"{names[0]} = {finished(code + index, call.dtypes[0])}"]
        typed = [pair for pair in zip(names, call.dtypes, strict=True) if pair[1]]
        casts = [f"{name} = {finished(name, dtype)}" for name, dtype in typed]
        return [f"{', '.join(names)} = {code}", *casts]

    def _rounded(self, code: str, dtype: np.dtype[Any] | None) -> str:
        if dtype is None:
            return code
        if self._float64 and dtype_of(dtype).is_float:
            if dtype.itemsize == 1:  # saturation is no rounding, and stays
                code = f"{self.bundle.add(torch.fitted)}({code}, {_dtype_code(dtype)})"
            dtype = _double(dtype)
        return f"{self.bundle.add(torch.cast)}({code}, {_dtype_code(dtype)})"

    def _tensor(self, array: Array) -> str:
        dtype, shape = _dtype_code(array.dtype), list(array.shape)
        is_splat = array.size > 0 and not any(array.strides)
        if is_splat and not is_complex(array):
            code = f"np.full({shape}, {_literal(array.item(0))}, {dtype})"
        elif 0 < array.size <= _MOST_ELEMENTS_SPELT_OUT and not is_complex(array):
            code = f"np.array({_literal(array.tolist())}, {dtype})"
        else:
            name = self._identifier("DATA")
            text = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
            lines = (text[i : i + 88] for i in range(0, len(text), 88))
            self._blobs.append("\n".join([f'{name} = """', *lines, '"""']))
            code = f"{self.bundle.add(runtime.decode)}({name}, {dtype}, {shape})"
        return self._rounded(code, array.dtype) if self._float64 else code


def _double(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(complex if is_complex(dtype) else float)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _arguments(call: torch.Call, operands: list[str]) -> list[str]:
    """Options go by name, and are left out where they have their default."""
    parameters = inspect.signature(call.function).parameters
    named = [p for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD]
    if len(operands) > len(named) and "_" not in parameters:
        arguments = list(operands)
    else:
        arguments, by_name = [], False
        for parameter, code in zip(named, operands, strict=False):
            by_name |= parameter.default is not parameter.empty
            if code != _literal(parameter.default):
                arguments.append(f"{parameter.name}={code}" if by_name else code)
    for name, value in call.keywords.items():
        code = _dtype_code(value) if isinstance(value, np.dtype) else _literal(value)
        arguments.append(f"{name}={code}")
    return arguments


def _dtype_code(dtype: np.dtype[Any]) -> str:
    name = "bool_" if dtype == np.bool_ else dtype.name
    return f"np.{name}" if hasattr(np, name) else f"ml_dtypes.{name}"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return "np.nan" if math.isnan(value) else "np.inf" if value > 0 else "-np.inf"
    return ascii(value)
