"""Writes small torch kernels, so that a test shows only the ops that matter."""


def tensor(shape, dtype="f32"):
    return f"!torch.vtensor<[{shape}],{dtype}>"


def kernel(arguments, *steps):
    """Each step is (op, operands, result type). An operand is the name of an argument,
    "%N" for an earlier step, or a Python constant. The last result is returned."""
    types, lines = dict(arguments), []

    def value(operand):
        if isinstance(operand, str):
            return operand
        name = f"%c{len(types)}"
        types[name] = ""
        if isinstance(operand, list):
            items = [value(item) for item in operand]
            listed = ", ".join(types[item] for item in items)
            types[name] = f"!torch.list<{'vtensor' if 'vtensor' in listed else 'int'}>"
            text = (
                f"prim.ListConstruct {', '.join(items)} : ({listed}) -> {types[name]}"
            )
        else:
            kind = "none" if operand is None else type(operand).__name__
            types[name] = f"!torch.{kind}"
            text = f"constant.{kind} {str(operand).lower().replace('none', '')}"
        lines.append(f"{name} = torch.{text}")
        return name

    for number, (op, operands, result) in enumerate(steps):
        names = [value(operand) for operand in operands]
        types[f"%{number}"] = result
        lines.append(
            f'%{number} = torch.operator "torch.aten.{op}"({", ".join(names)}) : '
            f"({', '.join(types[name] for name in names)}) -> {result}"
        )
    parameters = ", ".join(f"{name}: {of}" for name, of in arguments.items())
    head = f"func.func @main({parameters}) -> {result} {{"
    return "\n".join([head, *lines, f"return %{number} : {result}", "}"])
