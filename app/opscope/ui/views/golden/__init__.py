"""A kernel's inputs, its expected outputs and its NumPy script."""
