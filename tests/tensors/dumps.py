"""Writers of Ascend's dump formats, from their descriptions."""

import numpy as np


def varint(number):
    rest, low = divmod(number, 128)
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def shape(sizes):
    return field(1, b"".join(map(varint, sizes)))


def cann_dump(inputs, outputs, workspace=b""):
    """Each tensor is (array, dtype code, format code, original shape)."""
    header = field(1, b"2.0") + field(2, 1_700_000_000) + field(6, b"add")
    for number, tensors, size_field in ((3, outputs, 6), (4, inputs, 5)):
        for array, dtype, layout, original in tensors:
            entry = field(1, dtype) + field(2, layout) + field(3, shape(array.shape))
            entry += field(size_field, array.nbytes)
            header += field(number, entry + field(size_field + 1, shape(original)))
    if workspace:
        header += field(8, field(3, len(workspace)))
    data = b"".join(tensor[0].tobytes() for tensor in (*inputs, *outputs))
    return len(header).to_bytes(8, "little") + header + data + workspace


def atb_dump(array, dtype, layout=2):
    dims = ",".join(map(str, array.shape))
    lines = ["$Version=1.0", "$Object.Count=1", f"$Object.Length={array.nbytes}"]
    lines += [f"format={layout}", f"dtype={dtype}", f"dims={dims}", "$End=1", ""]
    return "\n".join(lines).encode() + array.tobytes()


def to_nz(matrix, c0=16, padding=0):
    rows, columns = matrix.shape
    pads = (0, -rows % 16), (0, -columns % c0)
    padded = np.pad(matrix, pads, constant_values=padding)
    return padded.reshape(len(padded) // 16, 16, -1, c0).transpose(2, 0, 1, 3).copy()


LOG = """\
[INFO] 算子 started
opType=AddCustom, DumpHead: AIV-1, CoreType=AIV, block dim=2, total_block_num=2
DumpTensor: desc=5, addr=0x40, data_type=float16, position=UB, dump_size=3
[4.000000, -nan,
inf]
opType=AddCustom, DumpHead: AIV-0, CoreType=AIV, block dim=2, total_block_num=2
DumpTensor: desc=5, addr=0, data_type=DT_FLOAT16, position=UB
[0.500000, 1.000000]
DumpTensor: desc=5, addr=100, data_type=float16, position=UB, dump_size=1
[INFO] a line from the host
[-2.000000]
[AIV Block 0] DumpTensor: desc=6, addr=0, data_type=int32, position=GM, dump_size=6
shape is [2, 2], dumpSize is 6, dumpSize is greater than shapeSize.
[[1,2],
[3,4]]
DumpTensor: desc=7, addr=0, data_type=int32, position=GM, dump_size=2
shape is [2, 2], dumpSize is 2, data is not enough.
[[8,9],
[-,-]]
"""
