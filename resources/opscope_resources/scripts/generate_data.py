"""``generate_data.py SCRIPT FOLDER [ARGUMENT...]`` runs an operator's gen_data.py.

A raw file tells neither shape nor dtype, so each array is caught as it is written, and
saved as FOLDER/NUMBER-NAME.npy.
"""

import os
import runpy
import sys
from pathlib import Path

import numpy as np

from opscope.tensors import save_npy

script, folder, *arguments = sys.argv[1:]
for name in ("input", "output", "scripts/input", "scripts/output"):
    Path(name).mkdir(parents=True)
top, seen = Path.cwd(), set()
os.chdir("scripts")


def watch(_frame, event, function):
    array = getattr(function, "__self__", None) if event == "c_return" else None
    if isinstance(array, np.ndarray) and function.__name__ == "tofile":
        for file in sorted({f for f in top.rglob("*") if f.is_file()} - seen):
            save_npy(Path(folder, f"{len(seen):03}-{file.stem}.npy"), array)
            seen.add(file)


np.random.seed(0)
sys.argv = [script, *arguments]
sys.path.insert(0, str(Path(script).parent))
sys.setprofile(watch)
runpy.run_path(script, run_name="__main__")
