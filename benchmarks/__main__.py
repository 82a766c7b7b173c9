"""``python -m benchmarks [AREA...]`` prints the figures as Markdown tables."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def _run(area: str) -> None:
    print(f"\n### {area}\n")
    print("| Figure | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="opscope-bench-") as scratch:
        os.environ["OPSCOPE_HOME"] = str(Path(scratch, "home"))
        module = importlib.import_module(f"benchmarks.bench_{area}")
        for figure in module.figures(Path(scratch)):
            verdict = {True: ": met", False: ": **missed**", None: ""}[figure.met]
            ratio = _number(figure.value / figure.baseline) if figure.baseline else ""
            print(
                f"| {figure.name} | {_number(figure.value)} {figure.unit} "
                f"| {figure.baseline_name}: {_number(figure.baseline)} {figure.unit} "
                f"| {ratio} | {figure.target}{verdict} |",
                flush=True,
            )


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    found = sorted(Path(__file__).parent.glob("bench_*.py"))
    areas = sys.argv[1:] or [file.stem.removeprefix("bench_") for file in found]
    if len(areas) == 1:
        _run(areas[0])
        return
    # One process per area, so that none inherits another's heap or warm imports.
    runs = [subprocess.run([sys.executable, "-m", "benchmarks", a]) for a in areas]
    sys.exit(any(run.returncode for run in runs))


if __name__ == "__main__":
    main()
