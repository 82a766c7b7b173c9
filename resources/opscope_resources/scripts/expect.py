"""Evaluates one --expect expression, and saves it in the file that is named."""

import json
import math
import sys

import numpy as np

request = json.load(sys.stdin)
inputs = {name: np.load(file) for name, file in request["inputs"].items()}
names = {"np": np, "erf": np.vectorize(math.erf, [float]), **request["attributes"]}
with np.errstate(all="ignore"):
    value = np.asarray(eval(request["expression"].strip(), names | inputs))
if value.dtype.kind not in "biufc":
    sys.exit(f"gives {value.dtype.name}, not numbers")
np.save(sys.argv[1], value)
