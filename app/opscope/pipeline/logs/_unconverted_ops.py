"""The cause behind a misleading error at the end of torch's lowering.

An op that no pass could convert stays, and so do its constant operands. The last pass
then reports whichever it meets first, which is mostly an innocent constant.
"""

from opscope.base import Problem
from opscope.mlir import op_name
from opscope.pipeline._run import PipelineRun
from opscope.pipeline.diff._listing import make_listing

_LAST_PASS = "torch-finalizing-backend-type-conversion"
_OPERANDS = ("torch.constant.", "torch.prim.List", "torch.vtensor.literal")


def unconverted_ops(run: PipelineRun) -> dict[str, Problem]:
    """Each kind of op, with the place of its first use."""
    stage = run.failed_stage
    if stage is None or stage.pass_name != _LAST_PASS:
        return {}
    listing = make_listing(run.text_before(stage.index))
    problems: dict[str, Problem] = {}
    for line, locations in zip(listing.lines, listing.locations, strict=True):
        op = op_name(line) or ""
        if op.startswith("torch.") and not op.startswith(_OPERANDS):
            place = run.locate(*locations[0][:2]) if locations else (run.source, None)
            problems.setdefault(op, Problem("error", f"no pass converted {op}", *place))
    return problems
