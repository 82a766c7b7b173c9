"""Compiler pipelines: capturing their stages, reading their logs, comparing both."""

from opscope.pipeline._alignment import (
    Alignment as Alignment,
    StagePair as StagePair,
    align_runs as align_runs,
)
from opscope.pipeline._buffers import Buffer as Buffer
from opscope.pipeline._compile import compile_source, load_run
from opscope.pipeline._diff import (
    NO_LINE as NO_LINE,
    Diff as Diff,
    compare_texts as compare_texts,
    diff_listings as diff_listings,
)
from opscope.pipeline._listing import Listing as Listing, make_listing as make_listing
from opscope.pipeline._logs import is_dump as is_dump
from opscope.pipeline._memory import (
    MemoryPlan as MemoryPlan,
    memory_plans as memory_plans,
)
from opscope.pipeline._overview import (
    SearchResult as SearchResult,
    count_ops as count_ops,
    search_pattern as search_pattern,
    search_stages as search_stages,
    stages_changing as stages_changing,
)
from opscope.pipeline._reproducer import (
    Reproducer as Reproducer,
    save_reproducer as save_reproducer,
)
from opscope.pipeline._run import CompileOptions, PipelineRun, Stage
from opscope.pipeline._tiling import (
    KernelFacts as KernelFacts,
    tiling_facts as tiling_facts,
)
from opscope.pipeline._toolchains import (
    ascend_targets as ascend_targets,
    describe_pipeline as describe_pipeline,
    pipeline_names as pipeline_names,
    split_flags as split_flags,
    why_unavailable as why_unavailable,
)

__all__ = ["CompileOptions", "PipelineRun", "Stage", "compile_source", "load_run"]
