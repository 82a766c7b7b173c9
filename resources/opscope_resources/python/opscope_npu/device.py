"""The device "npu" for PyTorch: CPU tensors whose storage is marked as the NPU's."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from .asserts import is_judging

# The marks of a storage. What is `COMPUTED` comes from a kernel, however indirectly.
# Marks can be lost, so only what is `ON_HOST` is known not to be on the NPU.
ON_NPU, COMPUTED, ON_HOST = 1, 2, 4

_T = torch.Tensor
_BLANK = {torch.empty, torch.empty_like, torch.empty_strided, _T.new_empty}
_FACTORIES = {torch.empty, torch.zeros, torch.ones, torch.full, torch.arange}
_FACTORIES |= {torch.rand, torch.randn, torch.randint, torch.tensor}
_COMPARISONS = {torch.allclose, torch.equal, _T.allclose, _T.equal}
_READINGS = {_T.__bool__, _T.__float__, _T.__int__, _T.__array__, _T.item, _T.numpy}
_READINGS |= {_T.tolist, *_COMPARISONS}


class NpuDevice(str):
    """In place of a ``torch.device``, which knows "npu" only with the real backend."""

    type = "npu"

    @property
    def index(self) -> int:  # type: ignore[override]
        return int(self.partition(":")[2] or 0)

    def __enter__(self) -> NpuDevice:
        self._before, MODE.is_default = MODE.is_default, True
        return self

    def __exit__(self, *_: object) -> None:
        MODE.is_default = self._before


def _storage(value: object) -> Any:
    """None for what has none of its own, such as the tensors of an export."""
    plain = type(value) in (_T, torch.nn.Parameter)
    is_real = plain and torch._C._has_storage(value)
    return _T.untyped_storage(value) if is_real else None


def marks(value: object) -> int:
    return getattr(_storage(value), "npu_marks", 0)


def is_on_host(value: object) -> bool:
    return bool(marks(value) & ON_HOST)


def mark(value: object, bits: int) -> None:
    if MODE.is_marking and (storage := _storage(value)) is not None:
        storage.npu_marks = bits


def bytes_of(storage: Any) -> Any:
    """As a NumPy array, in place."""
    memory = (ctypes.c_uint8 * storage.nbytes()).from_address(storage.data_ptr())
    return np.frombuffer(memory, np.uint8)


def _tensors(values: Any) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, _T):
            yield value
        elif isinstance(value, (list, tuple)) and value and isinstance(value[0], _T):
            yield from _tensors(value)


def _wrapped(value: Any, dtype: torch.dtype) -> Any:
    """The NPU casts a number that an integer tensor cannot hold; the CPU refuses it."""
    if type(value) not in (int, float) or dtype.is_floating_point or dtype.is_complex:
        return value
    wide = torch.float64 if type(value) is float else torch.int64
    return torch.tensor(value, dtype=wide).to(dtype)


class NpuMode(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.names = {"npu"}  # of the devices that it stands for
        self.is_default = False
        self.is_marking = True
        self.asserted = False  # whether the script has judged a kernel's values
        self.unequal: tuple[Any, ...] = ()  # the last comparison, if that was false
        # Storages whose address the script has asked for, and may give to a kernel.
        self.exposed: weakref.WeakSet[Any] = weakref.WeakSet()
        self._special: dict[object, Callable[..., Any]] = {
            torch.device: self._device,
            torch._C._nn._parse_to: self._parse_to,
            _T.device.__get__: lambda t: NpuDevice("npu:0") if t.is_npu else t.device,
            _T.is_cpu.__get__: lambda t: t.is_cpu and not t.is_npu,
            _T.get_device: lambda t: 0 if t.is_npu else t.get_device(),
            _T.grad.__get__: self._grad,
            _T.to: self._to,
            _T.cpu: lambda t, **options: self._to(t, "cpu", **options),
            _T.pin_memory: self._pinned,
            _T.record_stream: lambda *_: None,
            _T.data_ptr: self._data_ptr,
        }

    def is_npu(self, device: object) -> bool:
        if isinstance(device, str):
            return device.partition(":")[0] in self.names
        return type(device) is int

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if special := self._special.get(func):
            return special(*args, **kwargs)
        inputs = list(_tensors([*args, *kwargs.values()]))
        bits = ON_NPU * (self.is_default and not inputs)
        for tensor in inputs:
            bits |= marks(tensor) & ~ON_HOST
        if (device := kwargs.get("device")) is not None:
            bits = bits & COMPUTED | self.is_npu(device)
            kwargs["device"] = "cpu" if bits & ON_NPU else device
        is_hosts = func in _FACTORIES or (inputs and all(map(is_on_host, inputs)))
        # A torch.device may be that of a tensor which has lost its marks.
        is_hosts = is_hosts and not isinstance(device, torch.device)
        if not (kwargs.pop("pin_memory", None) or bits & ON_NPU) and is_hosts:
            bits |= ON_HOST
        if func is _T.__setitem__ and bits & ON_NPU:
            args = (*args[:2], _wrapped(args[2], args[0].dtype))
        result = func(*args, **kwargs)
        if bits & COMPUTED and func in _READINGS:
            self.asserted = self.asserted or is_judging()
            if func in _COMPARISONS:
                self.unequal = () if result else (*args[:2], kwargs)
        if bits:
            self._pass_on(bits, inputs, result, func in _BLANK)
        return result

    def _pass_on(self, bits: int, inputs: Any, result: Any, is_blank: bool) -> None:
        for tensor in _tensors([result]):
            if (storage := _storage(tensor)) is None:
                continue
            is_new = not any(storage is _storage(other) for other in inputs)
            mark(tensor, bits if is_new else marks(tensor) | bits & COMPUTED)
            # The CPU's allocator could hand back the very result that is expected.
            if is_new and is_blank and bits & ON_NPU and storage.nbytes():
                bytes_of(storage).fill(1 if tensor.dtype is torch.bool else 0xFF)

    def _device(self, *args: Any, **kwargs: Any) -> Any:
        kind, *index = *args, *kwargs.values()
        if not self.is_npu(kind):
            return torch.device(*args, **kwargs)
        index = [kind] if type(kind) is int else index or kind.split(":")[1:]
        return NpuDevice(":".join(["npu", *map(str, index)]))

    def _on_cpu(self, args: Any, kwargs: Any) -> tuple[Any, Any, object]:
        """The arguments of a ``to``, and the device that they name."""
        target = kwargs.get("device", args[0] if args else None)
        if self.is_npu(target) and "device" in kwargs:
            kwargs["device"] = "cpu"
        elif self.is_npu(target):
            args = ("cpu", *args[1:])
        return args, kwargs, target

    def _parse_to(self, *args: Any, **kwargs: Any) -> Any:
        args, kwargs, target = self._on_cpu(args, kwargs)
        device, *rest = torch._C._nn._parse_to(*args, **kwargs)
        return NpuDevice("npu") if self.is_npu(target) else device, *rest

    def _to(self, tensor: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
        """A move copies, so that a later kernel cannot change what was moved."""
        args, kwargs, target = self._on_cpu(args, kwargs)
        before = marks(tensor)
        is_device = isinstance(target, (str, int, torch.device))
        model = target if isinstance(target, _T) else tensor
        place = self.is_npu(target) if is_device else marks(model) & ON_NPU
        moved = tensor.to(*args, **kwargs)
        if moved is tensor and place != before & ON_NPU and _storage(moved) is not None:
            moved = tensor.clone()
        stays = 0 if isinstance(target, (torch.device, _T)) else before & ON_HOST
        mark(moved, before & COMPUTED | (place or stays))
        return moved

    def _grad(self, tensor: torch.Tensor) -> Any:
        """Autograd makes it out of this mode's sight."""
        mark(tensor.grad, marks(tensor) | marks(tensor.grad) | COMPUTED * tensor.is_npu)
        return tensor.grad

    def _pinned(self, tensor: torch.Tensor, *_: Any) -> torch.Tensor:
        """A kernel can reach such memory."""
        mark(tensor, marks(tensor) & ~ON_HOST)
        return tensor

    def _data_ptr(self, tensor: torch.Tensor) -> Any:
        if (storage := _storage(tensor)) is not None:
            self.exposed.add(storage)
        return tensor.data_ptr()


MODE = NpuMode()


def _is_npu(tensor: torch.Tensor) -> bool:
    with torch._C.DisableTorchFunction():
        return bool(marks(tensor) & ON_NPU)


def install() -> None:
    _T.is_npu = property(_is_npu)
    _T.npu = lambda tensor, *_, **__: tensor.to("npu")
    torch.nn.Module.npu = lambda module, *_, **__: module.to("npu")
    set_default, generator = torch.set_default_device, torch.Generator
    backward = torch.autograd.function.BackwardCFunction.apply
    assert_close = torch.testing.assert_close

    def set_default_device(device: Any) -> None:
        MODE.is_default = MODE.is_npu(device)
        set_default(None if MODE.is_default else device)

    class Generator(generator):  # type: ignore[valid-type, misc]
        def __new__(cls, device: Any = "cpu") -> Any:
            return super().__new__(cls, "cpu" if MODE.is_npu(device) else device)

    def apply(*args: Any) -> Any:
        """A mode is off while it handles a call, as it does ``backward``."""
        with torch._C.DisableTorchFunction():
            for gradient in _tensors(args):
                mark(gradient, marks(gradient) | ON_NPU)
        with MODE:
            return backward(*args)

    def assert_close_anywhere(actual: Any, expected: Any, **options: Any) -> None:
        """Marks can be lost, so they must not fail a script."""
        __tracebackhide__ = True
        assert_close(actual, expected, **{**options, "check_device": False})

    torch.set_default_device, torch.Generator = set_default_device, Generator
    torch.autograd.function.BackwardCFunction.apply = apply
    torch.testing.assert_close = assert_close_anywhere
    MODE.__enter__()
