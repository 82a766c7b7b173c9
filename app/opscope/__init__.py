"""A workbench for debugging Ascend NPU operators and MLIR pipelines.

The public names are those in a package's ``__all__``. Modules with a leading
underscore, and everything below ``opscope.ui`` and ``opscope.cli``, are private.
"""

__all__: list[str] = []
