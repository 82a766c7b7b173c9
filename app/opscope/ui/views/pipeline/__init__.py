"""A compile's passes, memory plans and tiling."""
