"""Compiler pipelines: capturing their stages, reading their logs, comparing both."""

from opscope.pipeline._compile import compile_source, load_run
from opscope.pipeline._logs import is_dump
from opscope.pipeline._run import CompileOptions, PipelineRun, Stage
from opscope.pipeline._toolchains import pipeline_names, split_flags

__all__ = [
    "CompileOptions",
    "PipelineRun",
    "Stage",
    "compile_source",
    "is_dump",
    "load_run",
    "pipeline_names",
    "split_flags",
]
