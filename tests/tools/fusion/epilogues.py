"""Writing kernels with epilogues, and running the fused code that Opscope prints."""

import re

import numpy as np

from opscope.tools.fusion._index import coordinate_names


def _sizes(shape):
    return ["?" if size is None else str(size) for size in shape]


class TorchKernel:
    """A matmul of result shape `shape`, named `mm`, and the ops added after it."""

    def __init__(self, shape=(2, 3, 4), name="kernel"):
        self.name, self.arguments, self.lines = name, [], []
        self.shapes, self.types = {}, {}
        *batch, m, n = shape
        lhs, rhs = self.input("lhs", (*batch, m, 5)), self.input("rhs", (5, n))
        self.mm = self.op("matmul", lhs, rhs, shape=shape)

    def input(self, name, shape):
        self.arguments.append(self._tensor(f"%{name}", shape, "f32"))
        return self.arguments[-1]

    def op(self, name, *operands, shape=None, element="f32"):
        """Python numbers, lists and None become constants. Shapes broadcast."""
        values = [self._value(operand) for operand in operands]
        if shape is None:
            shape = np.broadcast_shapes(*(self.shapes.get(v, ()) for v in values))
        result = self._tensor(f"%{len(self.lines)}", shape, element)
        self._line(result, f"torch.aten.{name}", values)
        return result

    def text(self, *results):
        arguments = ", ".join(f"{a}: {self.types[a]}" for a in self.arguments)
        types = ", ".join(self.types[result] for result in results)
        body = "\n  ".join([*self.lines, f"return {', '.join(results)} : {types}"])
        return f"func.func @{self.name}({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def _tensor(self, name, shape, element):
        self.shapes[name] = tuple(shape)
        self.types[name] = f"!torch.vtensor<[{','.join(_sizes(shape))}],{element}>"
        return name

    def _line(self, result, op, values):
        types = ", ".join(self.types[value] for value in values)
        signature = f"({types}) -> {self.types[result]}"
        self.lines.append(f'{result} = "{op}"({", ".join(values)}) : {signature}')

    def _value(self, operand):
        if isinstance(operand, str):
            return operand
        if isinstance(operand, list):
            items = [self._value(item) for item in operand]
            name = f"%{len(self.lines)}"
            item = "int" if isinstance(operand[0], int) else "vtensor"
            self.types[name] = f"!torch.list<{item}>"
            self._line(name, "torch.prim.ListConstruct", items)
            return name
        name = f"%{len(self.lines)}"
        kind = "none" if operand is None else type(operand).__name__
        self.types[name] = f"!torch.{kind}"
        literal = "" if operand is None else str(operand).lower()
        self.lines.append(f"{name} = torch.constant.{kind} {literal}")
        return name


def random_torch_kernel(random, name):
    """Its text, and whether it was built with a blocker."""
    shape = [random.choice([1, 2, 3, 4]) for _ in range(random.choice([2, 2, 3, 4]))]
    kernel = TorchKernel(tuple(shape), name)
    main, side = [kernel.mm], []

    def new_side():
        sizes = [random.choice([size, size, 1]) for size in shape]
        sizes = sizes[random.randint(0, len(shape)) :]
        label = f"in{len(kernel.arguments)}"
        how = random.choice(
            ["plain", "plain", "expand", "permute", "unsqueeze", "fill"]
        )
        if how == "fill":
            return kernel.op("full", shape, 0.75, *[None] * 4, shape=shape)
        if how == "permute" and sizes:
            order = random.sample(range(len(sizes)), len(sizes))
            stored = kernel.input(label, [sizes[order.index(d)] for d in sorted(order)])
            return kernel.op("permute", stored, order, shape=sizes)
        if how == "unsqueeze" and 1 in sizes:
            axis = sizes.index(1)
            stored = kernel.input(label, sizes[:axis] + sizes[axis + 1 :])
            return kernel.op("unsqueeze", stored, axis, shape=sizes)
        stored = kernel.input(label, sizes)
        if how == "expand":
            return kernel.op("broadcast_to", stored, shape, shape=shape)
        return stored

    def pick(pool):
        if not pool or random.random() < 0.35:
            side.append(new_side())
            return side[-1]
        return random.choice(pool)

    for _ in range(random.randint(1, 10)):
        on_side = random.random() < 0.3
        first = pick(side) if on_side else random.choice(main[-2:])
        pool = side if on_side else main + side
        kind = random.choice(["unary", "scalar", "binary", "binary", "binary", "where"])
        if kind == "unary":
            op = random.choice(["relu", "tanh", "sigmoid", "neg", "abs", "sin"])
            result = kernel.op(op, first)
        elif kind == "scalar":
            op, *more = random.choice(
                [("mul.Scalar", -0.5), ("rsub.Scalar", 1, 2), ("clamp_max", 1.5)]
            )
            result = kernel.op(op, first, *more)
        elif kind == "binary":
            op, *more = random.choice(
                [("add.Tensor", 1), ("sub.Tensor", 2), ("mul.Tensor",), ("minimum",)]
            )
            result = kernel.op(op, *random.sample([first, pick(pool)], 2), *more)
        else:
            mask = kernel.op("gt.Scalar", pick(pool), 0.125, element="i1")
            result = kernel.op(
                "where.self", mask, *random.sample([first, pick(pool)], 2)
            )
        (side if on_side else main).append(result)

    outputs = list(dict.fromkeys([main[-1], random.choice(main)]))
    if blocked := random.random() < 0.25:
        moved = kernel.op("flip", random.choice(main), [len(shape) - 1])
        outputs.append(kernel.op("mul.Tensor", moved, random.choice(main)))
    return kernel.text(*outputs, *[kernel.mm] * (kernel.mm not in outputs)), blocked


def random_linalg_kernel(random, name):
    """Generics with permuted loops, whose side inputs have arbitrary indexing maps."""
    m, n = random.choice([(4, 6), (6, 2), (4, 4)])
    result = f"tensor<{m}x{n}xf32>"
    lhs, rhs = f"tensor<{m}x5xf32>", f"tensor<5x{n}xf32>"
    arguments = [f"%lhs: {lhs}", f"%rhs: {rhs}"]
    lines = [
        f"%zero = arith.constant dense<0.0> : {result}",
        f"%v0 = linalg.matmul ins(%lhs, %rhs : {lhs}, {rhs}) outs(%zero : {result}) "
        f"-> {result}",
    ]
    axes = [("r", m), ("c", n), ("0", 1), ("1", 3), ("c floordiv 2", n // 2)]
    axes += [("r + c", m + n - 1), ("r mod 2", 2)]
    for number in range(1, (count := random.randint(1, 4)) + 1):
        chosen = random.sample(axes, random.randint(0, 3))
        side = f"tensor<{''.join(f'{size}x' for _, size in chosen)}f32>"
        arguments.append(f"%in{number}: {side}")
        loops = random.choice(["r, c", "c, r"])
        indices = ["r, c", ", ".join(index for index, _ in chosen), "r, c"]
        maps = ", ".join(f"affine_map<({loops}) -> ({index})>" for index in indices)
        body = random.choice(
            [
                "%t = arith.subf %x, %y : f32\n%z = math.tanh %t : f32",
                "%t = arith.mulf %x, %y : f32\n%z = arith.addf %t, %out : f32",
                "%t = arith.cmpf ugt, %x, %y : f32\n%z = arith.select %t, %y, %x : f32",
                "%i = linalg.index 0 : index\n%j = arith.index_cast %i : index to i32\n"
                "%t = arith.sitofp %j : i32 to f32\n%u = arith.mulf %t, %y : f32\n"
                "%z = arith.addf %x, %u : f32",
            ]
        )
        lines.append(
            f"%v{number} = linalg.generic {{indexing_maps = [{maps}], iterator_types = "
            f'["parallel", "parallel"]}} ins(%v{number - 1}, %in{number} : {result}, '
            f"{side}) outs(%v{random.randrange(number)} : {result}) {{\n"
            f"^bb0(%x: f32, %y: f32, %out: f32):\n{body}\nlinalg.yield %z : f32\n"
            f"}} -> {result}"
        )
    lines.append(f"return %v{count}, %v0 : {result}, {result}")
    head = f"func.func @{name}({', '.join(arguments)}) -> ({result}, {result}) {{"
    return "\n".join([head, *lines, "}\n"]), False


_FUNCTIONS = {
    "abs": abs,
    "f32": float,
    "i32": int,
    "max": max,
    "min": min,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,
    "sin": np.sin,
    "tanh": np.tanh,
    "where": lambda condition, a, b: a if condition else b,
}


def run_fused(explanation, mm, inputs):
    """Run the printed statements once per element, on flat memory: {value: array}."""
    program = "\n".join(map(str, explanation.code))
    program = compile(re.sub(r"%(\w+)\[", r"\1[", program), "epilogue", "exec")
    written = [s for s in explanation.code if s.place in ("result", "store")]
    # Dicts, where a negative offset is as much an error as one past the end.
    memory = {name[1:]: dict(enumerate(array.flat)) for name, array in inputs.items()}
    stores = {f"out{n}": np.full(mm.size, np.nan) for n in range(1, len(written))}
    first = np.empty(mm.shape)
    for position in np.ndindex(mm.shape):
        scope = {"i1": bool, "index": int, **_FUNCTIONS, **memory, **stores}
        scope.update(zip(coordinate_names(mm.ndim), position, strict=True))
        scope.update(explanation.sizes, mm=mm[position])
        exec(program, scope)
        first[position] = scope["out0"]
    arrays = [first, *(store.reshape(mm.shape) for store in stores.values())]
    return {s.value: array for s, array in zip(written, arrays, strict=True)}
