"""How the Ascend compiler tiled a kernel and laid out its on-chip buffers."""
