"""Rewrites verdicts.json with what the real PyTorch and msprobe say of `pairs`.

Run it by hand, as ``python -m tests.accuracy.record_verdicts``, where they are.
"""

import json
from pathlib import Path

import numpy as np
import torch
from msprobe.core.compare import npy_compare
from msprobe.core.compare.multiprocessing_compute import check_accuracy
from msprobe.pytorch.api_accuracy_checker.compare import algorithm
from msprobe.pytorch.api_accuracy_checker.compare.compare import Comparator
from msprobe.pytorch.api_accuracy_checker.compare.compare_column import CompareColumn
from tests.accuracy.pairs import pairs


def torch_dtype(array):
    return getattr(torch, array.dtype.name)


def assert_close(golden, actual):
    """It compares like with like, so the golden is rounded first."""
    tensors = (
        torch.from_numpy(x.astype(actual.dtype).astype("f4")).to(torch_dtype(actual))
        for x in (actual, golden)
    )
    try:
        torch.testing.assert_close(*tensors)
    except AssertionError:
        return False
    return True


def cosine(golden, actual):
    result = npy_compare.CompareResult(actual.astype("f8"), golden.copy(), False, "")
    result = npy_compare.ValidateTensor().check_tensor(result)
    metrics, _ = npy_compare.compare_ops_apply(
        result.n_value, result.b_value, result.error_flag, "", ["Cosine", "MaxAbsErr"]
    )
    return check_accuracy(*metrics) == "Yes"


class GradesOnly(Comparator):
    """Without its result files, and the metrics that do not decide the grade."""

    def __init__(self):
        pass

    def _perform_comparison(self, *_):
        pass


def api_checker(golden, actual):
    dtypes = dict.fromkeys(("dtype", "in_dtype"), torch_dtype(actual))
    grade, *_ = GradesOnly()._compare_float_tensor(
        "", golden, actual.astype("f4"), CompareColumn(), dtypes
    )
    return grade == "pass"


def beyond_ulps(golden, actual):
    ulps = algorithm.get_ulp_err(golden, actual.astype("f4"), torch_dtype(actual))
    return int(np.sum(ulps > (32 if actual.itemsize == 4 else 1)))


def main():
    tools = {"torch": assert_close, "cosine": cosine, "api-checker": api_checker}
    recorded = {
        name: "".join("FP"[tool(golden, actual)] for golden, actual, _ in pairs())
        for name, tool in tools.items()
    }
    recorded["beyond_ulps"] = " ".join(str(beyond_ulps(g, a)) for g, a, _ in pairs())
    text = json.dumps(recorded, indent=1)
    Path(__file__).with_name("verdicts.json").write_text(f"{text}\n")


if __name__ == "__main__":
    main()
