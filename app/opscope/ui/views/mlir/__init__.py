"""MLIR in the editor: verification, outline, definitions, uses and completion."""
