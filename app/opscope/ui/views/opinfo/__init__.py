"""The editors of op descriptions: an op .ini, an OpDef, and compile options."""
