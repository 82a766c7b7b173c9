"""Rewrites tests/cases/tensors with the real PyTorch, safetensors and msprobe.

Run it by hand in an environment that has them. The tests need only its output.
"""

import importlib
import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = Path(__file__).parents[1] / "cases" / "tensors"
DTYPES = """float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32
uint64 bool complex64 complex128 float8_e4m3fn float8_e5m2 float8_e4m3fnuz
float8_e5m2fnuz float8_e8m0fnu"""
# Stored layout, logical order, logical shape, stored shape.
BLOCKED = (
    ("FRACTAL_NZ", "ND", (2, 18, 20), (2, 2, 2, 16, 16)),
    ("NC1HWC0", "NCHW", (2, 18, 3, 2), (2, 2, 3, 2, 16)),
    ("NC1HWC0", "NHWC", (2, 3, 2, 18), (2, 2, 3, 2, 16)),
    ("NDC1HWC0", "NCDHW", (2, 18, 2, 3, 2), (2, 2, 2, 3, 2, 16)),
    ("FRACTAL_Z", "NCHW", (5, 18, 3, 2), (12, 1, 16, 16)),
    ("FRACTAL_Z", "HWCN", (3, 2, 18, 5), (12, 1, 16, 16)),
)


def values_of(tensor):
    wide = torch.complex128 if tensor.is_complex() else torch.float64
    return tensor.detach().to(wide).resolve_conj().resolve_neg().numpy()


def typed_tensors():
    generator = torch.Generator().manual_seed(0)
    for name in DTYPES.split():
        dtype = getattr(torch, name)
        if dtype.itemsize == 1 and name != "bool":
            yield name, torch.arange(256, dtype=torch.uint8).view(dtype).view(16, 16)
        else:
            source = torch.complex128 if dtype.is_complex else torch.float64
            values = 50 * torch.randn(3, 5, generator=generator, dtype=source)
            yield name, (values if dtype.is_signed else values.clamp(min=0)).to(dtype)


def views():
    base = torch.arange(60.0).view(3, 4, 5)
    return {
        "permuted": base.permute(2, 0, 1),
        "sliced": base[1:, ::2, 3],
        "expanded": base[0, 1].expand(3, 5),
        "scalar": base[2, 1, 3],
        "empty": base[:, :0],
        "channels_last": base[None].contiguous(memory_format=torch.channels_last),
        "parameter": torch.nn.Parameter(base[0].bfloat16()),
        "with_gradient": base.clone().requires_grad_() * 2,
        "conjugate": torch.complex(base[0], base[1]).conj(),
        "negated": torch.complex(base[0], base[1]).conj().imag,
        "float8_slice": base.to(torch.float8_e4m3fn)[1:, 1].t(),
    }


def unblocked():
    """Where msprobe's converters find each logical element."""
    # They import their helpers as top-level modules.
    sys.path.append(importlib.import_module("msprobe.msaccucmp").__path__[0])
    package = "msprobe.msaccucmp.format_manager.builtin_format_convert"
    for layout, origin, shape, stored in BLOCKED:
        module = importlib.import_module(f"{package}.convert_{layout}_to_{origin}")
        offsets = np.arange(np.prod(stored), dtype=np.int16)
        found = module.convert(list(stored), list(shape), offsets)
        if found.ndim == len(shape):  # some leave the padding in
            found = found[tuple(map(slice, shape))]
        yield f"{layout} {origin}", found.reshape(shape).astype(np.int16)


def main():
    FOLDER.mkdir(exist_ok=True)
    typed, viewed = dict(typed_tensors()), views()
    values = {name: values_of(tensor) for name, tensor in (typed | viewed).items()}
    np.savez_compressed(FOLDER / "values.npz", **values)
    np.savez_compressed(FOLDER / "offsets.npz", **dict(unblocked()))
    pairs = torch.tensor([[0x21, 0x43], [0x65, 0xF7]], dtype=torch.uint8)
    typed["float4"] = pairs.view(torch.float4_e2m1fn_x2)
    torch.save(typed, FOLDER / "dtypes.pt")
    del typed["complex128"]  # which safetensors lacks
    save_file(typed, FOLDER / "dtypes.safetensors", metadata={"format": "pt"})
    torch.save(viewed, FOLDER / "views.pt")
    half = typed["float16"]
    torch.save(half, FOLDER / "single.pt")
    torch.save(half, FOLDER / "legacy.pt", _use_new_zipfile_serialization=False)
    torch.save(torch.nn.Linear(2, 2), FOLDER / "module.pt")
    nested = {
        "model": torch.nn.BatchNorm1d(2).state_dict(),
        "outputs": (half, [None, half]),
        "notes": [3, "text", half.shape, half.dtype, half.device, {1, 2}, b"raw"],
        "loss": np.float32(0.5),
        "labels": np.arange(3),
    }
    torch.save(nested, FOLDER / "nested.pt")


if __name__ == "__main__":
    main()
