"""Op descriptions of our own, and what the tests do with them."""

from pathlib import Path

from opscope.base import Task
from opscope.opinfo._files import lint_text
from opscope.opinfo.ini._ops import read_op
from opscope.opinfo.ini._syntax import IniDocument

CLEAN = """\
[Blend]
input0.name=x
input0.dtype=float16,float32
input0.format=ND,ND
input0.paramType=required
input1.name=mask
input1.dtype=bool,uint8
input1.format=NCHW,NHWC
input1.paramType=optional
output0.name=y
output0.dtype=float16,float32
output0.format=ND,ND
output0.paramType=required
attr.list=mode,axes
attr_mode.type=str
attr_mode.value=all
attr_mode.paramType=optional
attr_mode.defaultValue=mean
attr_axes.type=listInt
attr_axes.value=all
attr_axes.paramType=optional
attr_axes.defaultValue=[0,1]
dynamicShapeSupport.flag=true
opFile.value=blend
opInterface.value=blend
"""

AICPU = """\
[Pick]
opInfo.engine=DNN_VM_AICPU
opInfo.flagPartial=False
opInfo.computeCost=100
opInfo.flagAsync=False
opInfo.opKernelLib=CUSTAICPUKernel
opInfo.kernelSo=libcust.so
opInfo.functionName=RunCpuKernel
input1.name=index
dynamic_input0.name=choices
dynamic_input0.type=DT_FLOAT,DT_BF16
output0.name=y
"""


def changed(old, new, text=CLEAN):
    assert old in text
    return text.replace(old, new, 1)


def problems_of(text, name="ops.ini"):
    return lint_text(text, Path("/nowhere", name), task=Task())


def section_of(text):
    return IniDocument(text).sections[0]


def meaning(text):
    """The ops without their line numbers and the spaces in their lists."""
    text = text.replace(", ", ",")
    return [
        (op.name, [(p.is_output, p.fields) for p in op.ports], op.attrs, op.settings)
        for op in map(read_op, IniDocument(text).sections)
    ]


def applied(text, edits):
    """`text`, which has LF line ends, after `edits`, which must not overlap."""
    starts = [0, *(i + 1 for i, character in enumerate(text) if character == "\n")]
    spans = sorted(
        (
            starts[e.line - 1] + e.column - 1,
            starts[e.end_line - 1] + e.end_column - 1,
            e.text,
        )
        for e in edits
    )
    parts, position = [], 0
    for start, end, new in spans:
        assert position <= start <= end <= len(text)
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]


def variant_label(op, index):
    return ", ".join(f"{t.name} {t.dtype} {t.format}" for t in op.variant(index))
