"""Evaluates one --expect expression, and saves it in the file that is named."""

import json
import sys

import numpy as np

request = json.load(sys.stdin)
inputs = {name: np.load(file) for name, file in request["inputs"].items()}
with np.errstate(all="ignore"):
    value = np.asarray(eval(request["expression"].strip(), {"np": np, **inputs}))
if value.dtype.kind not in "biufc":
    sys.exit(f"gives {value.dtype.name}, not numbers")
np.save(sys.argv[1], value)
