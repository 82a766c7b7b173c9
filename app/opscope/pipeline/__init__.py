"""Compiler pipelines: capturing their stages, reading their logs, comparing both."""

from opscope.pipeline._alignment import Alignment, StagePair, align_runs
from opscope.pipeline._buffers import Buffer
from opscope.pipeline._compile import compile_source, load_run
from opscope.pipeline._diff import NO_LINE, Diff, compare_texts, diff_listings
from opscope.pipeline._listing import Listing, make_listing
from opscope.pipeline._logs import is_dump
from opscope.pipeline._memory import MemoryPlan, memory_plans
from opscope.pipeline._overview import (
    SearchResult,
    count_ops,
    search_pattern,
    search_stages,
    stages_changing,
)
from opscope.pipeline._reproducer import Reproducer, save_reproducer
from opscope.pipeline._run import PipelineRun, Stage
from opscope.pipeline._tiling import KernelFacts, tiling_facts
from opscope.pipeline._toolchains import (
    ascend_targets,
    describe_pipeline,
    pipeline_names,
    split_flags,
    why_unavailable,
)
