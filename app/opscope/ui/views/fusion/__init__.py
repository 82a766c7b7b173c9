"""Whether the ops after a matmul can be fused into it."""
