"""Jobs that are built on checks and comparisons, or stand beside them."""
