"""Answers a script's launches one by one, as each may read what the last wrote."""

import hashlib
import shutil
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from opscope.base import InputError, OpscopeError, Settings, Task, UnsupportedError
from opscope.case import Case
from opscope.check._evidence import changed_by_a_rerun
from opscope.check._launch import Compiles, check_launch
from opscope.check._overflow import largest_blocks, overflow_of
from opscope.check._result import Finding, Result
from opscope.check._script_result import CheckedLaunch
from opscope.pipeline import memory_plans
from opscope.sources import Kernel
from opscope.sources.python import (
    Adapted,
    Interpreted,
    Launched,
    Refused,
    Session,
    launch_kernel,
    with_interpreted,
)
from opscope.tensors import Array

MAX_KEPT_BYTES = 2 << 30  # of tensors on disk; later launches keep them only if wrong
_SPARE_LAUNCHES = 4


@dataclass(frozen=True)
class _Answer:
    """`written` has a file for each storage that changes."""

    launch: CheckedLaunch
    written: Mapping[int, Path]
    error: str = ""


class LaunchDesk:
    def __init__(self, session: Session, settings: Settings, task: Task) -> None:
        self._session, self._settings, self._task = session, settings, task
        self._compiles = Compiles(settings)
        self._known: dict[bytes, _Answer] = {}
        self._kept_bytes = 0
        self._spare: deque[tuple[bytes, Path]] = deque()
        self._configs: list[CheckedLaunch] = []
        self._first_config: tuple[str, Result] | None = None

    def refuse(self, message: Refused) -> None:
        blank = CheckedLaunch("", (1, 1, 1), (Path(), 1), config=message.config)
        self._configs.append(
            replace(blank, verdict="fail", headline=message.message, compiles=False)
        )

    def answer(self, case: Case, message: Launched, task: Task) -> CheckedLaunch | None:
        """None for an autotuner's try, which comes back with the next launch."""
        folder = self._session.folder.path / str(message.number)
        key = _likeness(case, message, folder)
        if found := self._known.get(key):
            shutil.rmtree(folder)
        else:
            found = self._known[key] = self._checked(case, message, folder, task)
            self._keep(key, folder, found.launch.verdict != "pass")
        config = message.config
        caller = message.caller and (Path(message.caller[0]), message.caller[1])
        launch = replace(found.launch, caller=caller, test=message.test)
        if config:
            self._configs.append(replace(launch, config=config.name))
        else:
            configs = [replace(c, name=launch.name) for c in self._configs]
            chosen = (c.config for c in configs if c.kernel is launch.kernel)
            launch = replace(launch, config=next(chosen, ""), configs=tuple(configs))
            self._configs, self._first_config = [], None
        wrong = [
            x for x in (launch, *launch.configs) if x.compiles and x.verdict != "pass"
        ]
        self._session.send(
            do="finish",
            written=[] if config else [(at, str(f)) for at, f in found.written.items()],
            error=found.error,
            compiles=launch.compiles,
            fault="\n".join(f"{x.label}: {x.headline}" for x in wrong if not config),
        )
        return None if config else launch

    def _checked(
        self, case: Case, message: Launched, folder: Path, task: Task
    ) -> _Answer:
        definition = Path(message.definition[0]), message.definition[1]
        launch, kernel = CheckedLaunch(message.kernel, message.grid, definition), None
        try:
            kernel = launch_kernel(message, case.compile_options, self._session.folder)
            self._session.send(do="interpret")
            try:
                run = self._compiles.brief(kernel, task)
            finally:
                kernel = with_interpreted(kernel, self._session.expect(Interpreted))
            run = run or self._compiles.whole(kernel, task)
            overflow = run.failed_stage and overflow_of(
                run, message.kernel, lambda: self._fitting(message, kernel), task=task
            )
            result = check_launch(
                case,
                kernel,
                overflow or None,
                self._compiles,
                settings=self._settings,
                task=task,
            )
        except (UnsupportedError, InputError) as error:
            options = case.golden_options
            if isinstance(error, InputError) and (
                options.expect or options.golden_script
            ):
                raise  # the user's reference does not fit
            return _unsupported(replace(launch, kernel=kernel), error)
        ub = (p.required for p in memory_plans(run, task=task) if p.name == "UB")
        launch = replace(
            launch,
            kernel=kernel,
            verdict=result.verdict,
            headline=result.headline,
            findings=result.findings,
            hazards=result.hazards,
            compiles=not result.golden.is_blank,
            outputs=result.golden.output_names,
            ub_bytes=next(ub, None),
            details=result.to_json(),
        )
        if not launch.compiles:
            return _Answer(launch, {}, launch.headline)
        if message.config:
            launch = self._against_first_config(launch, result, message)
        return _Answer(launch, _written(result, folder))

    def _fitting(self, message: Launched, kernel: Kernel) -> str:
        def fits(constants: Mapping[str, int]) -> bool:
            self._session.send(do="adapt", constants=constants)
            smaller = replace(kernel, text=self._session.expect(Adapted).ir)
            return bool(smaller.text and self._compiles.brief(smaller, self._task))

        if message.config:  # the other configs say that
            return ""
        return largest_blocks(kernel.text, message.constants, fits)

    def _against_first_config(
        self, launch: CheckedLaunch, result: Result, message: Launched
    ) -> CheckedLaunch:
        """The script's asserts see only the first, but an NPU may choose any."""
        assert message.config
        name, first = self._first_config = self._first_config or (
            message.config.name,
            result,
        )
        found: list[Finding] = []
        if first is result and result.passed:
            pointers = result.kernel.pointers.values()
            safe = {p.storage for p in pointers if p.name in message.config.restored}
            restored = {p.name for p in pointers if p.storage in safe}
            is_exposed = not restored.issuperset(result.golden.output_names)
            changed = changed_by_a_rerun(result, task=self._task) if is_exposed else []
            # What is put back before each try cannot disturb the other outputs.
            if changed and not restored & set(changed):
                summary = (
                    f"each launch changes {changed[0]} further, and on an NPU autotune "
                    "launches it many times; name it in restore_value or reset_to_zero"
                )
                found.append(Finding("mismatch", "fail", summary, *launch.definition))
        elif first.passed and result.passed:
            own = dict(
                zip(result.golden.output_names, result.golden.outputs, strict=True)
            )
            for at, output in enumerate(first.golden.output_names):
                actual, criteria = own.get(output), result.case.criteria
                if actual is None or actual.shape != first.golden.outputs[at].shape:
                    continue
                if _is_laid_out_anew(first, at, actual):
                    summary = (
                        f"{output} depends on the config, so only {name}'s is judged."
                    )
                    found.append(Finding("note", "pass", summary, *launch.definition))
                    continue
                compared = first.reference.compare(
                    at, actual, criteria, "", None, self._task
                )
                if compared.comparison.verdict == "fail":
                    summary = f"{output} is not what {name} gives: "
                    summary += compared.comparison.summary
                    found.append(
                        Finding("mismatch", "fail", summary, *launch.definition)
                    )
        launch = replace(launch, findings=(*found, *launch.findings))
        for wrong in (each for each in found if each.verdict == "fail"):
            return replace(launch, verdict="fail", headline=wrong.summary)
        return launch

    def _keep(self, key: bytes, folder: Path, is_wrong: bool) -> None:
        size = sum(file.stat().st_size for file in folder.iterdir())
        if self._kept_bytes + size <= MAX_KEPT_BYTES * (1 + is_wrong):
            self._kept_bytes += size
            return
        self._spare.append((key, folder))  # the script is yet to read its results
        if len(self._spare) > _SPARE_LAUNCHES:
            key, folder = self._spare.popleft()
            del self._known[key]
            shutil.rmtree(folder)


def _is_laid_out_anew(first: Result, output: int, actual: Array) -> bool:
    """As a sum for each block is: other elements are written, and with other values."""
    golden = first.golden
    one, before = golden.outputs[output], golden.inputs[golden.held_by[output] or 0]
    raw = [x.reshape(-1).view(f"u{x.itemsize}") for x in (one, actual, before)]
    written = [x != raw[2] for x in raw[:2]]
    both = written[0] & written[1]
    with np.errstate(all="ignore"):
        old, new = (x.reshape(-1)[both].astype(np.float64) for x in (one, actual))
        alike = np.isclose(old, new, rtol=1e-2)
    return bool((written[0] != written[1]).any() and 2 * alike.sum() < alike.size)


def _likeness(case: Case, message: Launched, folder: Path) -> bytes:
    """The same for launches that must give the same."""
    options = sorted(item for item in message.options.items() if item[0] != "hash")
    addresses = message.addresses * ("pointer_cast" in message.ir)
    reference = case.golden_options.expect, case.golden_options.golden_script
    choices = case.compile_options, case.criteria, case.all_stages, reference
    facts = choices, message.ir, options, message.grid, message.arguments, addresses
    digest = hashlib.sha1(repr(facts).encode(), usedforsecurity=False)
    for index in range(len(message.addresses)):
        with (folder / f"storage_{index}").open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha1").digest())
    return digest.digest()


def _interpreted(kernel: Kernel) -> dict[int, Path] | None:
    capture = kernel.capture
    if not capture or capture.doubt:
        return None
    return {capture.pointers[at].storage: x.file for at, x in capture.witnessed.items()}


def _unsupported(launch: CheckedLaunch, error: OpscopeError) -> _Answer:
    """The script goes on with the interpreter's results, if there are any."""
    written = launch.kernel and _interpreted(launch.kernel)
    summary = f"it cannot be simulated: {error.message}"
    summary += "; the script got the interpreter's results" * (written is not None)
    place = (error.path, error.line) if error.path and error.line else launch.definition
    found = Finding("unchecked", "inconclusive", summary, *place)
    launch = replace(launch, headline=summary, findings=(found,))
    return _Answer(launch, written or {}, summary * (written is None))


def _written(result: Result, folder: Path) -> Mapping[int, Path]:
    """The compiled kernel's outputs; after a run that was cut short, the next best."""
    run, golden = result.simulation, result.golden
    if not golden.finished and (interpreted := _interpreted(result.kernel)) is not None:
        return interpreted
    is_whole = run and run.finished and not (result.stages and result.stages.hidden_end)
    outputs = run.outputs if run and is_whole else golden.declared_outputs
    files = {}
    for at, output in zip(golden.held_by, outputs, strict=True):
        storage = result.kernel.pointers[at or 0].storage
        files[storage] = folder / f"result_{storage}"
        output.tofile(files[storage])
    return files
