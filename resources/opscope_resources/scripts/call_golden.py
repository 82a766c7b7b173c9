"""Calls the function that an operator's golden.py names in ``__golden__``.

It gets the inputs in the OpDef's order, and the attributes by name. The outputs are
saved in the folder that is named.
"""

import json
import runpy
import sys
from pathlib import Path

import numpy as np

from opscope.tensors import load_array, save_npy

request = json.load(sys.stdin)
sys.path.insert(0, str(Path(request["script"]).parent))
module = runpy.run_path(request["script"])
functions = module["__golden__"]["kernel"]
function = module[functions.get(request["op"]) or next(iter(functions.values()))]


def loaded(files):
    if isinstance(files, list):
        return [loaded(file) for file in files]
    return files and np.array(load_array(files))


def flattened(value):
    if isinstance(value, list | tuple):
        return [array for part in value for array in flattened(part)]
    return [value]


results = function(*map(loaded, request["inputs"]), **request["keywords"])
for number, result in enumerate(flattened(results)):
    if result is not None:
        save_npy(Path(sys.argv[1], f"output_{number}.npy"), np.asarray(result))
