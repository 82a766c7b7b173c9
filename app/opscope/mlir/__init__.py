"""MLIR text: its tokens and locations here, and whole operations in `ir`."""
