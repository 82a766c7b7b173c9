"""The tiling keys and kernel types of an Ascend C kernel."""
