"""Whole-model triage: two dump folders compared tensor by tensor."""

from opscope.tools.triage._pairing import Pairing, TensorPair
from opscope.tools.triage._result import Triage
from opscope.tools.triage._rows import STATUSES, PairResult, first_divergence
from opscope.tools.triage._triage import triage
