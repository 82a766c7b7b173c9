"""Code on vectors: the vector dialect, and Ascend950's register-level ave dialect.

It works on 256 bytes at a time, in loops. So it has a machine of its own, which runs
all iterations of a loop at once wherever that cannot change the result.
"""

from opscope.interpret.vector import (
    _ave_arithmetic,
    _ave_memory,
    _launch,
    _loops,
    _slices,
    _vector,
)
