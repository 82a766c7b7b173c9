"""Evaluates --expect expressions: one for each line of its input, saved in a file.

The answer to each is a line of JSON: why it failed, or null.
"""

import json
import math
import os
import sys
import traceback

import numpy as np


def evaluate(request):
    inputs = {name: np.load(file) for name, file in request["inputs"].items()}
    names = {"np": np, "erf": np.vectorize(math.erf, [float]), **request["attributes"]}
    with np.errstate(all="ignore"):
        value = np.asarray(eval(request["expression"].strip(), names | inputs))
    if value.dtype.kind not in "biufc":
        return f"gives {value.dtype.name}, not numbers"
    np.save(request["out"], value)
    return None


answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # what an expression prints is no answer
for line in sys.stdin:
    try:
        failure = evaluate(json.loads(line))
    except Exception as error:
        failure = traceback.format_exception_only(error)[-1].strip()
    print(json.dumps(failure), file=answers, flush=True)
