"""What a recording needs beyond the trace: the form of each access, and its values."""

import numpy as np

from opscope.chip import MAX_TAPE_BYTES, Form
from opscope.interpret import Buffer, Memory
from opscope.tensors import Array

_BYTE = np.dtype(np.uint8)


def form_of(buffer: Buffer) -> Form:
    """A mask is the bytes that hold it."""
    start, end, steps, _ = buffer.layout()
    if buffer.dtype.kind == "b":
        return Form(_BYTE, (end - start,), (1,), buffer.bounds)
    first = buffer.base + buffer.offset * buffer.dtype.itemsize
    return Form(buffer.dtype, buffer.shape, steps, buffer.bounds, first - start)


class Tape:
    def __init__(self) -> None:
        self.forms: dict[Form, int] = {}
        self.entries: list[int] = []  # event, form and place in `data`, over and over
        self.data = bytearray()
        self.initial: dict[Memory, Array] = {}
        # An access that leaves its memory gets one of its own, to race with nothing.
        self.strays: dict[int, Memory] = {}

    def meet(self, memory: Memory) -> None:
        """Before any access, which may be the first."""
        has_values = memory.given or not memory.shadow.is_blank
        if memory.number < 0 and has_values:
            self.initial[memory] = memory.data.copy()

    def note(self, event: int, buffer: Buffer, was_written: bool) -> None:
        form = self.forms.setdefault(form_of(buffer), len(self.forms))
        is_kept = was_written and len(self.data) < MAX_TAPE_BYTES
        self.entries += event, form, len(self.data) if is_kept else -1
        if is_kept:
            self.data += buffer.view().tobytes()
