"""Whole-model triage: two dump folders compared tensor by tensor."""

from opscope.triage._pairing import Pairing, TensorPair
from opscope.triage._result import PairResult, Triage, TriageRequest, first_divergence
from opscope.triage._triage import triage

__all__ = [
    "PairResult",
    "Pairing",
    "TensorPair",
    "Triage",
    "TriageRequest",
    "first_divergence",
    "triage",
]
