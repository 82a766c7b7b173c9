"""What the source says of a key that a log names."""

import re
from collections.abc import Iterator

from opscope import ascendc
from opscope.base import Settings, Task
from opscope.cpp import SourceLine, read_source
from opscope.tools.explain._finding import SourceFinding


def key_findings(
    kernel: ascendc.KernelSource,
    key: int,
    *,
    is_missing: bool,
    knows_soc: bool,
    settings: Settings,
    task: Task,
) -> Iterator[SourceFinding]:
    """`is_missing` if the installed binary lacked it; else it ran."""

    def explained(
        source: ascendc.KernelSource,
    ) -> tuple[ascendc.KeyExplanation, ascendc.KernelReport]:
        case = source.case.changed(soc=source.soc.unique_name)
        report = ascendc.inspect_kernel(
            case, first_variant=True, settings=settings, task=task
        )
        return ascendc.explain_key(report.keyset, key), report

    here, report = explained(kernel)
    builder = kernel if here.key else None
    builder = builder or ascendc.search_key(kernel, key, settings=settings, task=task)
    if builder is None:
        beside = here.nearest[0].key.place if here.nearest else None
        near = ", ".join(str(neighbour.key.value) for neighbour in here.nearest)
        text = (
            f"Key {key} is not built, nor for any other variant or SoC: {here.reason}"
        )
        text += f". The nearest built: {near}" * bool(near)
        text += ". The log is of another version of the source" * (not is_missing)
        yield _at("key-not-built", text, here.place or beside)
        yield from _setters(kernel, key)
        return

    found, report = (here, report) if here.key else explained(builder)
    if builder.soc != kernel.soc or (is_missing and not knows_soc):
        table = ascendc.keys_by_soc(builder, settings=settings, task=task)
        row = next((types for value, types in table.rows if value == key), ())
        pairs = zip(table.socs, row, strict=False)
        built = [
            soc for soc, kind in pairs if kind not in (table.NOT_BUILT, table.REJECTED)
        ]
        lacking = [soc for soc in table.socs if soc not in built]
    else:
        built, lacking = [], []
    if built and lacking:
        text = f"Key {key} is built only for {', '.join(built)}, and not for "
        text += kernel.soc.name if knows_soc else ", ".join(lacking)
        text += "; the log does not say which SoC ran" * (not knows_soc)
        yield _at("key-of-other-soc", text, found.place)
    elif is_missing and builder is not kernel and builder.variant and kernel.variant:
        text = (
            f"Key {key} is built for {builder.variant.label}, but not for "
            f"{kernel.variant.label}: the tiling may have chosen another dtype's key"
        )
        yield _at("key-of-other-variant", text, found.place)
    elif is_missing:
        variant = f" ({builder.variant.label})" if builder.variant else ""
        text = (
            f"This source builds key {key} on {builder.soc.name}{variant}, so the "
            "installed kernel is older, or the call had other dtypes"
        )
        yield _at("key-built", text, found.place)
    if found.key and report.kernel and not is_missing:
        yield from _branch(report.kernel, report.keyset, found.key, task)


def _branch(
    kernel: ascendc.KernelSource,
    keys: ascendc.KeySet,
    key: ascendc.TilingKey,
    task: Task,
) -> Iterator[SourceFinding]:
    code, fields = (
        ascendc.key_code(kernel, keys, key, task=task),
        keys.describe_fields(key),
    )
    text = f"Key {key.value} runs this branch" + f", with {fields}" * bool(fields)
    yield _at("branch", text, code.branch or key.place)
    for instance in code.instances[:1]:
        variant = f", for {kernel.variant.label}" if kernel.variant else ""
        yield _at("instance", f"It runs {instance}{variant}", instance.defined)


def _at(rule: str, text: str, place: SourceLine | None) -> SourceFinding:
    return SourceFinding(rule, text, *(place or ()))


def _setters(kernel: ascendc.KernelSource, key: int) -> Iterator[SourceFinding]:
    """The first line of host code that names the number beside the word key."""
    form = re.compile(rf"(?i)^[^/\n]*key.*?(?<![\w.]){key}[ul]*\b", re.MULTILINE)
    for path in sorted((kernel.folder / "op_host").rglob("*")):
        if path.suffix in (".cpp", ".cc", ".h") and path.is_file():
            text = read_source(path)
            if found := form.search(text):
                line = text.count("\n", 0, found.start()) + 1
                yield SourceFinding(
                    "key-set", "The host code names it here", path, line
                )
                return
