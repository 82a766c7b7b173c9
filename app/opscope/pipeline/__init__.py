"""Compiler pipelines: capturing their stages, reading their logs, comparing both."""

from opscope.pipeline._phases import Phase, group_phases
from opscope.pipeline._run import PipelineRun, Stage
from opscope.pipeline._run_folder import RunFolder
from opscope.pipeline._source_map import SourceMap
from opscope.pipeline._targets import target_soc
from opscope.pipeline.compile._last_stage import FIRST_OPAQUE_PASS, compile_to_the_end
from opscope.pipeline.compile._reproducer import Reproducer, save_reproducer
from opscope.pipeline.compile._runner import compile_source, load_run
from opscope.pipeline.compile._toolchains import (
    ascend_targets,
    describe_pipeline,
    pipeline_names,
    split_flags,
    why_unavailable,
)
from opscope.pipeline.diff._alignment import Alignment, StagePair, align_runs
from opscope.pipeline.diff._history import (
    SearchResult,
    count_ops,
    search_pattern,
    search_stages,
    stages_changing,
)
from opscope.pipeline.diff._line_diff import (
    NO_LINE,
    Diff,
    compare_texts,
    diff_listings,
    stage_changes,
)
from opscope.pipeline.diff._listing import Listing, make_listing
from opscope.pipeline.logs._as_is import SYNC_PASSES, is_synchronised, run_as_is
from opscope.pipeline.logs._files import is_dump, refuse_run_time_log
from opscope.pipeline.memory._buffers import PlannedBuffer
from opscope.pipeline.memory._plans import MemoryPlan, memory_plans
from opscope.pipeline.memory._tiling import KernelFacts, tiling_facts
from opscope.pipeline.memory._tiling_data import TiledAxis, TilingItem
