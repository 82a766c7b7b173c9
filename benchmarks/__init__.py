"""Speed and memory figures. ``bench_AREA.py`` yields them from ``figures(scratch)``."""
