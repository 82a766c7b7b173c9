"""Writes the tensors of the model_triage and team_workspace examples, with NumPy.

The "actual" run has one planted fault: the third block's GELU leaves the columns after
its last whole tile of 32 unwritten.
"""

import numpy as np

from opscope.base import resource_path

WIDTH, TOKENS, BLOCKS = 72, 8, 4


def run(faulty):
    random = np.random.default_rng(0)
    hidden = random.normal(size=(TOKENS, WIDTH)).astype(np.float16)
    total = np.float32 if faulty else np.float64  # the two runs round differently
    for block in range(BLOCKS):
        weight = random.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)).astype(total)
        ops = {
            "rms_norm": lambda x: x / np.sqrt((x * x).mean(-1, keepdims=True)),
            "linear": weight.__rmatmul__,
            "gelu": lambda x: x / (1 + np.exp(-1.702 * x)),
        }
        for step, (name, op) in enumerate(ops.items(), 3 * block + 1):
            yield f"{step:02}_block{block}.{name}.input", hidden
            hidden = op(hidden.astype(total)).astype(np.float16)
            if faulty and (block, name) == (2, "gelu"):
                hidden[:, WIDTH // 32 * 32 :] = 0
            yield f"{step:02}_block{block}.{name}.output", hidden


if __name__ == "__main__":
    runs = {"golden": dict(run(False)), "actual": dict(run(True))}
    for side, tensors in runs.items():
        folder = resource_path("examples", "model_triage", side)
        folder.mkdir(parents=True, exist_ok=True)
        for name, tensor in tensors.items():
            np.save(folder / f"{name}.npy", tensor)
    folder = resource_path("examples", "team_workspace")
    np.save(folder / "gelu_golden.npy", runs["golden"]["09_block2.gelu.output"])
    runs["actual"]["09_block2.gelu.output"].tofile(folder / "gelu_output.bin")
