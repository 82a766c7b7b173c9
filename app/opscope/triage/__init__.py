"""Whole-model triage: two dump folders compared tensor by tensor."""

from opscope.triage._pairing import Pairing as Pairing, TensorPair as TensorPair
from opscope.triage._result import (
    PairResult as PairResult,
    Triage,
    TriageRequest,
    first_divergence as first_divergence,
)
from opscope.triage._triage import triage

__all__ = ["Triage", "TriageRequest", "triage"]
