"""Tensors as files of raw bytes, since NumPy lacks some of their types."""

from __future__ import annotations

import uuid
from pathlib import Path
from typing import Any

import torch


def dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).rpartition(".")[2]


def save_tensor(tensor: torch.Tensor, folder: Path) -> dict[str, Any]:
    name = uuid.uuid4().hex
    plain = tensor.detach().resolve_conj().resolve_neg()
    flat = torch.empty(plain.numel(), dtype=plain.dtype).copy_(plain.reshape(-1))
    (folder / name).write_bytes(flat.view(torch.uint8).numpy().data)
    return {"file": name, "dtype": dtype_name(tensor), "shape": list(tensor.shape)}


def load_tensor(stored: dict[str, Any], folder: Path) -> torch.Tensor:
    data = bytearray((folder / stored["file"]).read_bytes())
    dtype = getattr(torch, stored["dtype"])
    flat = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)
    return flat.reshape(stored["shape"])
