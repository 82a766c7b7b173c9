"""The whole way of a real device, with IREE's own programs standing in for an NPU."""

import shlex
import sys
from pathlib import Path

from opscope.base import Settings, save_settings

COMMAND = (
    "iree-compile kernel.mlir --iree-hal-target-device=local "
    "--iree-hal-local-target-device-backends=vmvx -o kernel.vmfb && "
    "iree-run-module --module=kernel.vmfb --device=local-sync "
    "--input=@input/input_0.npy --input=@input/input_1.npy "
    "--output=@output/output_0.npy"
)


def test_a_kernel_is_checked_on_another_host(cli, cases, sshd):
    tools = shlex.quote(str(Path(sys.executable).parent))
    device = sshd.device(
        f"PATH={tools}:$PATH; {COMMAND}", input_files="input_{index}.npy"
    )
    save_settings(Settings(devices={"lab": device}))
    kernel = cases / "kernels/dynamic_axpy.mlir"
    result = cli("check", kernel, "--device", "lab", "--dim", 5, "--dim", 7, "--json")
    assert result.exit_code == 0, result.output
    assert result.json["device_label"] == "lab on npu-box"
    assert result.json["outputs"][0]["shape"] == [5, 7]
