"""A kernel that `cp` can run, so that a device of the user's costs next to nothing."""

import shlex

from opscope.base import CustomDevice, Settings

SWAP = """\
!t = !torch.vtensor<[4,8],f32>
func.func @swap(%x: !t, %y: !t) -> (!t, !t) {
  %one = torch.constant.int 1
  %0 = torch.aten.mul.Scalar %y, %one : !t, !torch.int -> !t
  %1 = torch.aten.mul.Scalar %x, %one : !t, !torch.int -> !t
  return %0, %1 : !t, !t
}
"""
DOUBLED = SWAP.replace("constant.int 1", "constant.int 2")

_FIRST = "cp input/input_1.bin output/output_0.bin"
RIGHT = f"{_FIRST}; cp input/input_0.bin output/output_1.bin"
SECOND_UNWRITTEN = f"{_FIRST}; head -c 128 /dev/zero > output/output_1.bin"


def on_third_run(command, counter):
    """Right on every other run."""
    file = shlex.quote(str(counter))
    third = f"[ $(wc -l < {file}) = 3 ]"
    return f"echo >> {file}; if {third}; then {command}; else {RIGHT}; fi"


def settings_with(**commands):
    return Settings(devices={name: CustomDevice(c) for name, c in commands.items()})
