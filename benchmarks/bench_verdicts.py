"""How often the default verdict and its causes are right, against torch's tolerance."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.measure import Figure
from benchmarks.verdict_cases import results
from opscope.testing import compare

_SEEDS = range(5)
_TARGETS = {"Right verdicts": 98, "A true cause in the first two": 90}


def figures(scratch: Path) -> Iterator[Figure]:
    verdicts: dict[str, list[bool]] = {"default": [], "torch": []}
    causes: dict[str, list[bool]] = {"default": [], "torch": []}
    for seed in _SEEDS:
        for kind, golden, actual in results(seed):
            for name, result in (
                ("default", compare(golden, actual)),
                ("torch", compare(golden, actual, standard="torch")),
            ):
                expected = "pass" if kind.right else "fail"
                verdicts[name].append(result.verdict == expected)
                if fair := kind.causes.split():
                    causes[name].append(any(c.kind in fair for c in result.causes[:2]))
    for (title, target), hits in zip(_TARGETS.items(), (verdicts, causes), strict=True):
        share = 100 * fmean(hits["default"])
        yield Figure(
            f"{title} ({len(hits['default'])} results)",
            share,
            "%",
            "the torch standard",
            100 * fmean(hits["torch"]),
            f"at least {target}%",
            share >= target,
        )
