"""What triton-ascend leaves in its cache: for each kernel, a .ttir and a .ttadapter."""

import itertools
import json
from dataclasses import replace
from pathlib import Path

from opscope.base import InputError, Settings, Task, read_text
from opscope.case import Case
from opscope.sources._kernel import Kernel
from opscope.sources.python import Adapted, option_flags, started

_LISTED = 10


def cached_kernels(folder: Path) -> list[Path]:
    """Of the whole cache or of one of its entries, newest first."""
    found = itertools.chain(folder.glob("*.ttadapter"), folder.glob("*/*.ttadapter"))
    return sorted(found, key=lambda file: -file.stat().st_mtime)


def is_cached(case: Case) -> bool:
    path = case.source
    if path.is_dir():
        return not case.golden and bool(cached_kernels(path))
    return path.suffix == ".ttir" or (
        path.suffix == ".ttadapter" and path.with_suffix(".json").is_file()
    )


def read_cached(case: Case, settings: Settings, task: Task) -> Kernel:
    """With the flags of its launch, where the cache has them."""
    path = _chosen(case) if case.source.is_dir() else case.source
    text, options = case.unsaved.get(path) or read_text(path), case.compile_options
    kernel = Kernel(text, path, options, case.launch)
    if (stored := path.with_suffix(".json")).is_file():
        try:
            chosen = dict(json.loads(read_text(stored)))
        except (ValueError, TypeError) as error:
            raise InputError(f"is not Triton's metadata: {error}", stored) from None
        kernel = replace(kernel, options=option_flags(chosen, options))
    if path.suffix != ".ttir":
        return kernel
    adapted = path.with_suffix(".ttadapter")
    is_fresh = adapted.is_file() and adapted.stat().st_mtime >= path.stat().st_mtime - 1
    if is_fresh and text == read_text(path):
        return replace(kernel, text=read_text(adapted), path=adapted)
    task.progress(0, None, "Running triton-ascend's adapter")
    with started(case, settings, task) as session:
        (session.folder.path / "kernel.ttir").write_text(text, "utf-8")
        session.request(case, "adapt")
        text = session.expect(Adapted).ir
    return replace(kernel, text=text, origin="the adapter's IR of it")


def _chosen(case: Case) -> Path:
    entry, kernels = case.golden_options.entry, cached_kernels(case.source)
    named = [file for file in kernels if entry in (None, file.stem)]
    if len(named) == 1:
        return named[0]
    files = (
        str(file.relative_to(case.source)) for file in (named or kernels)[:_LISTED]
    )
    which = f" named {entry}" * bool(entry)
    raise InputError(
        f"is a Triton cache with {len(named)} kernels{which}; "
        f"name one of its files, or use --entry. The newest are {', '.join(files)}",
        case.source,
    )
