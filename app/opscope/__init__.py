"""A workbench for debugging Ascend NPU operators and MLIR pipelines.

Programs use the command line or `opscope.testing`. All else may change.
"""
