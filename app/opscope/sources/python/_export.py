"""A PyTorch module as a kernel: torch-mlir's IR of it, with eager PyTorch's results."""

import re
from collections.abc import Iterator
from pathlib import Path

from opscope.base import CompileError, InputError, Settings, Task
from opscope.case import Case
from opscope.sources._capture import Capture, RawTensor
from opscope.sources._kernel import Kernel
from opscope.sources.python._messages import Exported, Signature
from opscope.sources.python._session import started
from opscope.tensors import dtype_of, generated_spec, load_array, random_array


def export_module(case: Case, settings: Settings, task: Task) -> Kernel:
    case.refuse(
        ["dims", "distributions", "grid", "scalars", "buffers", "as_is"],
        "a module, whose inputs come from get_inputs or --tensor",
    )
    path, options = case.source, case.compile_options
    task.progress(0, None, "Exporting through torch-mlir")
    with started(case, settings, task) as session:
        folder = session.folder.path
        session.request(case, "export")
        try:
            listed = session.expect(Signature).inputs
            inputs = {name: stored.within(folder) for name, stored in listed.items()}
            inputs |= (given := dict(_given(case, inputs, folder)))
            session.send(
                inputs={
                    name: {"file": x.file.name, "dtype": x.dtype.name, "shape": x.shape}
                    for name, x in given.items()
                }
            )
            exported = session.expect(Exported)
        except CompileError as failure:
            return Kernel("", path, options, failure=failure)
    outputs = {at: y.within(folder) for at, y in enumerate(exported.outputs)}
    names = tuple(inputs)
    capture = Capture(
        "pytorch", names, (*inputs.values(),), session.folder, {}, outputs
    )
    text = _with_names(exported.ir, names)
    return Kernel(text, path, options, origin="its exported IR", capture=capture)


def _given(
    case: Case, own: dict[str, RawTensor], folder: Path
) -> Iterator[tuple[str, RawTensor]]:
    """The user's inputs, in place of the file's own."""
    options, names = case.golden_options, list(own)
    specs = dict(zip(names, options.inputs, strict=False)) | dict(options.tensors)
    if specs.keys() - own.keys() or len(options.inputs) > len(names):
        raise InputError(f"has only the inputs {', '.join(names)}", case.source)
    for name, spec in specs.items():
        position, (_, dtype, shape) = names.index(name), own[name]
        if found := generated_spec(spec):
            dtype, shape, array = found
            if array is None:
                seed = options.seed
                array = random_array(shape, dtype.numpy, seed=seed, position=position)
        elif spec:
            is_raw = Path(spec).suffix in (".bin", ".raw")
            array = load_array(spec, dtype=dtype, shape=shape if is_raw else None)
        else:
            continue
        array.tofile(file := folder / f"given_{position}")
        yield name, RawTensor(file, dtype_of(array), array.shape)


def _with_names(text: str, names: tuple[str, ...]) -> str:
    """The module's own names for the arguments, where the IR leaves them free."""
    taken = set(re.findall(r"%(\w+)", text))

    def named(argument: re.Match[str]) -> str:
        name = "".join(names[int(argument[1]) :][:1])
        is_free = name.isascii() and name.isidentifier() and name not in taken
        return f"%{name}" if is_free else argument[0]

    return re.sub(r"%arg(\d+)\b", named, text)
