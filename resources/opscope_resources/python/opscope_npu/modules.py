"""A file with ``Model`` and ``get_inputs``: run in eager PyTorch, and exported."""

from __future__ import annotations

import copy
import inspect
import re
from types import FunctionType, ModuleType
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .failures import NotExported
from .files import load_tensor, save_tensor
from .link import Link


class _Function(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__()
        self.forward = function
        # The tracer keeps the lines of functions of that name only.
        if isinstance(function, FunctionType):
            function.__code__ = function.__code__.replace(co_name="forward")


def _built(source: ModuleType, name: str) -> torch.nn.Module:
    found = getattr(source, name)
    if inspect.isclass(found):
        given: Any = getattr(source, "get_init_inputs", list)()
        found = found(**given) if isinstance(given, dict) else found(*given)
    return (found if isinstance(found, torch.nn.Module) else _Function(found)).eval()


def _inputs(source: ModuleType) -> list[Any]:
    given = source.get_inputs()
    return list(given) if isinstance(given, (list, tuple)) else [given]


def run_model(source: ModuleType, name: str) -> None:
    """One that launches kernels of its own, against the file's plain ``Model``."""
    seed, inputs, results = torch.initial_seed(), _inputs(source), []
    for each in dict.fromkeys([name, *["Model"] * hasattr(source, "Model")]):
        torch.manual_seed(seed)  # so that both get the same weights
        moved = pytree.tree_map_only(
            torch.Tensor, torch.Tensor.npu, copy.deepcopy(inputs)
        )
        with torch.no_grad():
            results.append(_built(source, each).npu()(*moved))
    if len(results) > 1:
        torch.testing.assert_close(*results, rtol=1e-2, atol=1e-2)  # as KernelBench


def _var_mean(
    x: Any, dim: Any = None, *, correction: Any = None, keepdim: bool = False
) -> tuple[Any, Any]:
    """In float32: torch-mlir's own is in float64, which the Ascend compiler lacks."""
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    dim = list(dim or range(x.ndim))
    mean = wide.mean(dim, keepdim=True)
    count = x.numel() // mean.numel() - (1 if correction is None else correction)
    variance = ((wide - mean) * (wide - mean)).sum(dim, keepdim=keepdim) / count
    return variance.to(x.dtype), mean.reshape(variance.shape).to(x.dtype)


_DECOMPOSITIONS = {
    torch.ops.aten.var_mean.correction: _var_mean,
    torch.ops.aten.var.correction: lambda *a, **k: _var_mean(*a, **k)[0],
    torch.ops.aten.std.correction: lambda *a, **k: _var_mean(*a, **k)[0].sqrt(),
}


def export(source: ModuleType, link: Link) -> None:
    """Weights become arguments, since the Ascend compiler crashes on a constant one."""
    from torch_mlir import fx
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table

    name = link.request["entry"]
    model, inputs = _built(source, name), _inputs(source)
    leaves, layout = pytree.tree_flatten_with_path(inputs)
    parameters = inspect.signature(model.forward).parameters.values()
    names = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    names += [f"arg{at}" for at in range(len(names), len(inputs))]
    places = [at for at, (_, leaf) in enumerate(leaves) if torch.is_tensor(leaf)]
    tensors = {
        names[leaves[at][0][0].idx] + pytree.keystr(leaves[at][0][1:]): leaves[at][1]
        for at in places
    }
    weights = {**dict(model.named_parameters()), **dict(model.named_buffers())}
    weights = {k: w for k, w in weights.items() if w.ndim or w.is_floating_point()}
    tensors.update({f"{k}_" * (k in tensors) or k: w for k, w in weights.items()})
    tensors = {re.sub(r"\W+", "_", k): t.detach().clone() for k, t in tensors.items()}

    changed: set[int] = set()

    class Functional(torch.nn.Module):  # type: ignore[misc]
        def forward(self, *values: torch.Tensor) -> Any:
            flat = [leaf for _, leaf in leaves]
            # What is changed in place would become an output that PyTorch has not.
            values = tuple(
                v.clone() if at in changed else v for at, v in enumerate(values)
            )
            for at, value in zip(places, values):
                flat[at] = value
            state = dict(zip(weights, values[len(places) :]))
            arguments = tuple(pytree.tree_unflatten(flat, layout))
            result = torch.func.functional_call(model, state, arguments)
            return tuple(y for y in pytree.tree_leaves(result) if torch.is_tensor(y))

    link.send(
        "signature", inputs={k: save_tensor(t, link.folder) for k, t in tensors.items()}
    )
    for key, stored in link.receive()["inputs"].items():
        tensors[key] = load_tensor(stored, link.folder)
    with torch.no_grad():
        copies = [tensor.clone() for tensor in tensors.values()]
        versions = [tensor._version for tensor in copies]
        outputs = Functional()(*copies)
        changed.update(at for at, x in enumerate(copies) if x._version != versions[at])
        try:
            module = fx.export_and_import(
                Functional(),
                *tensors.values(),
                output_type="torch",
                func_name=name,
                decomposition_table={**get_decomposition_table(), **_DECOMPOSITIONS},
            )
        except Exception as error:
            raise NotExported(error).with_traceback(error.__traceback__) from None
    link.send(
        "exported",
        ir=module.operation.get_asm(enable_debug_info=True),
        outputs=[save_tensor(y, link.folder) for y in outputs],
    )
