"""Which of a kernel's code one tiling key runs."""

from opscope.ascendc.dispatch._key_code import Instance, KeyCode, key_code
from opscope.ascendc.dispatch._walk import (
    Choice,
    Dispatch,
    Stretch,
    Work,
    units_for_key,
)
