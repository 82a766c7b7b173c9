"""Follows the output of one or more tools, and says how the pipeline ended."""

import dataclasses
import re
import time
from collections import deque
from collections.abc import Iterable

from opscope.base import Problem, ProcessOutcome, Task
from opscope.mlir import op_name
from opscope.pipeline._dump_text import decode
from opscope.pipeline._phases import unfinished_driver
from opscope.pipeline._run import Ending, PipelineRun, Stage, Status
from opscope.pipeline.logs._diagnostics import (
    lacks_hivmc,
    plain,
    read_pass_times,
    read_problems,
    shows_crash,
)
from opscope.pipeline.logs._scanner import PassDump
from opscope.pipeline.logs._stage_index import SegmentIndex, StageIndex
from opscope.pipeline.logs._unconverted_ops import unconverted_ops

_PUBLISH_SECONDS = 0.1
_MAX_NEW_STAGES = 40_000  # more at once would stall the window
_MAX_OUTPUT_BYTES = 4 << 20
_RETRY_SIGN = re.compile(rb"\[ERROR\]|\[NOTE\]|error: ")
_HEADER_SIGN = re.compile(rb"-----//.{0,4}IR.{1,2}Dump")
_HEADER_START = re.compile(rb"// -----|\*\*\* IR |^/(?:/(?: [-*]*)?)?\s*\Z", re.M)
_QUOTED_OP = re.compile(r"'(\w+\.[\w.]+)'")

STOPPED_MESSAGE = (
    "Every pass ran. The last step, hivmc, comes only with CANN, so no binary was made."
)


class Recorder:
    """Builds a run from `blank`, and publishes it to the task as it grows."""

    def __init__(self, blank: PipelineRun, task: Task) -> None:
        self.index = StageIndex()
        self.reached_hivmc = False
        self._blank = blank
        self._task = task
        self._published = (0.0, 0)
        self._output: deque[bytes] = deque()
        self._output_bytes = 0
        self._first_dump: PassDump | None = None
        self._first_stage = 0
        self._lost_headers = 0
        self._ends_in_dump = False  # or in a header
        self._gave_up = False
        self._repeating = False
        self._attempts = self._kept_attempt = 1

    def start_tool(self) -> None:
        self._first_dump = None
        self._first_stage = len(self.index.stages)

    @property
    def saw_dump(self) -> bool:
        return self._first_dump is not None

    @property
    def output(self) -> str:
        """All that was not a dump; of a very chatty tool, the end."""
        return plain(decode(b"".join(self._output)))

    def feed(self, items: Iterable[PassDump | bytes]) -> None:
        for item in items:
            if isinstance(item, bytes):
                self._add_output(item)
                continue
            self._ends_in_dump = item.body is None
            if self._first_dump is None:
                self._first_dump = item
            elif self._gave_up:
                self._after_error(item, self._first_dump)
            if not self._repeating:
                self._gave_up |= item.header.failed
                self.index.add(item)
        self._publish()

    def rests_on(self, dump: PassDump) -> bool:
        """As `StageIndex.rests_on`; after an error, a retry may undo any stage."""
        return not self._gave_up and self.index.rests_on(dump)

    def adopt(self, findings: SegmentIndex, output: list[bytes]) -> bool:
        """Take in the log's next part, read elsewhere, if all went well in it."""
        if any(map(_RETRY_SIGN.search, output)) or not self.index.adopt(findings):
            return False
        for text in output:
            self._add_output(text)
        self._ends_in_dump = False
        return True

    def _add_output(self, text: bytes) -> None:
        self._ends_in_dump |= bool(_HEADER_START.search(text))
        self._lost_headers += len(_HEADER_SIGN.findall(text))
        if not self._repeating:
            self._output.append(text[-_MAX_OUTPUT_BYTES:])
            self._output_bytes += len(self._output[-1])
        while self._output_bytes > _MAX_OUTPUT_BYTES:
            self._output_bytes -= len(self._output.popleft())
        if self.saw_dump and _RETRY_SIGN.search(text):
            self._gave_up = True
            self.reached_hivmc |= lacks_hivmc(decode(text))

    def _after_error(self, dump: PassDump, first: PassDump) -> None:
        """The Ascend compilers retry with more cautious options after any error.

        The attempt that counts is the first to reach hivmc, or else the last.
        """
        if dump.header != first.header or dump.body != first.body:
            self.reached_hivmc = self._repeating
            return
        self._attempts += 1
        self._repeating = self.reached_hivmc
        if not self._repeating:
            self._kept_attempt = self._attempts
            self._gave_up = False
            self.index.rewind(self._first_stage)
            self._output.clear()
            self._output_bytes = 0

    def _publish(self) -> None:
        when, count = self._published
        now, stages = time.monotonic(), len(self.index.stages)
        # Each publication copies all stages, so a long run is published less often.
        due = now - when > _PUBLISH_SECONDS * (1 + count // 20_000)
        if (due and stages != count) or stages - count > _MAX_NEW_STAGES:
            self._published = (now, stages)
            self._task.publish(self._run("running"))

    def _run(self, status: Status) -> PipelineRun:
        return dataclasses.replace(
            self._blank,
            status=status,
            stages=tuple(self.index.stages),
            snapshots=tuple(self.index.snapshots),
        )

    def conclude(
        self, outcome: ProcessOutcome | None, silent: float = 0.0
    ) -> PipelineRun:
        """`outcome` is the last tool's, whose last `silent` seconds had no output."""
        index = self.index
        unfinished = index.finish()
        if outcome and outcome.timed_out and index.stages:
            unfinished = index.stages[-1]  # also if its dump was being printed
        output = self.output
        problems = read_problems(output, self._blank.source_map)
        error = next((p.message for p in problems if p.severity == "error"), "")
        status: Status
        ending: Ending = ""
        if outcome and outcome.ok:
            status, message = "ok", ""
        elif self.reached_hivmc:
            status, message = "stopped", STOPPED_MESSAGE
        else:
            ending, message = self._failure(outcome, unfinished, output, error)
            status = "timeout" if ending == "hang" else "failed" if ending else "ok"
        notes = list(self._notes(outcome is None))
        # With no dumps after passes, none can say "Failed".
        inferred = ending == "error" and not outcome and not index.saw_after
        if unfinished and inferred:
            notes.append(
                f"{unfinished.label} is taken to have failed: it started last."
            )
        if outcome and ending == "hang":
            notes.append(_hang_note(silent, outcome.seconds))
        if unfinished and (inferred or ending in ("crash", "hang", "cut")):
            index.stages[unfinished.index] = unfinished._replace(failed=True)
        if not ending and status == "ok" and not outcome and (cut := self._cut()):
            ending, message = "cut", cut
            problems = (Problem("warning", cut, self._blank.source), *problems)
        elif ending:
            if message != error:
                problems = (Problem("error", message), *problems)
            problems = (self._placed(problems[0]), *problems[1:])
        run = dataclasses.replace(
            self._run(status),
            ending=ending,
            message=message,
            pass_times=read_pass_times(output),
        )
        if causes := list(unconverted_ops(run).values()):
            where = f" on line {causes[0].line}" if causes[0].line else ""
            notes.append(f"The likely cause: {causes[0].message}{where}.")
        problems = (*problems[:1], *causes, *problems[1:])
        return dataclasses.replace(run, problems=problems, notes=tuple(notes))

    def _failure(
        self,
        outcome: ProcessOutcome | None,
        unfinished: Stage | None,
        output: str,
        error: str,
    ) -> tuple[Ending, str]:
        index = self.index
        during = f" in {unfinished.label}" if unfinished else ""
        if outcome and outcome.timed_out:
            return "hang", f"{outcome.describe()}{during}"
        suspects = index.stages if self._gave_up else ()
        if failed := next((stage for stage in suspects if stage.failed), None):
            return "error", error or f"{failed.label} failed with no message"
        if (outcome and outcome.crashed) or shows_crash(output):
            crashed = outcome and outcome.crashed and outcome.describe()
            cause = f": {error}" if error else ""
            return "crash", f"{crashed or 'The compiler crashed'}{during}{cause}"
        if error:
            return "error", error
        if outcome:
            last_line = output.strip().rpartition("\n")[2][:500]
            return "error", ": ".join(filter(None, (outcome.describe(), last_line)))
        if unfinished and index.saw_after and not index.unanswered:
            return "cut", f"The log ends{during}: it hung, or the log was cut short."
        return "", ""

    def _cut(self) -> str:
        """Why a log that shows no failure is still not the whole story."""
        if self._ends_in_dump or not self.index.stages:
            return "The log is cut short within its last dump."
        # Older releases come with CANN, and so do not miss its hivmc.
        driver = unfinished_driver(self.index.stages, "find hivmc" in self.output)
        return driver and (
            f"The log ends after {self.index.stages[-1].label}, before the last pass "
            f"of {driver}: it was cut short, or the compiler hung or stopped early."
        )

    def _placed(self, problem: Problem) -> Problem:
        """Find a line for an error that has no location but names an op."""
        blank = self._blank
        if problem.line is None and (named := _QUOTED_OP.search(problem.message)):
            for number, line in enumerate(blank.source_text.split("\n"), 1):
                if op_name(line) == named[1]:
                    note = "no location given; this is the first such op"
                    message = f"{problem.message} ({note})"
                    return Problem("error", message, *blank.source_map.of_line(number))
        return dataclasses.replace(problem, path=problem.path or blank.source)

    def _notes(self, is_log: bool) -> Iterable[str]:
        index = self.index
        if self._kept_attempt > 1:
            yield (
                f"This is attempt {self._kept_attempt}: the compiler started over "
                "with other options after each failure."
            )
        if is_log and self._repeating:
            retries = self._attempts - self._kept_attempt
            yield f"Retries for want of hivmc are folded away: {retries}."
        if is_log and index.cut_dumps:
            yield (
                f"Dumps cut short: {index.cut_dumps}. "
                "Their passes are listed as unchanged."
            )
        if is_log and self._lost_headers:
            yield f"Dumps left out as their headers are damaged: {self._lost_headers}."
        if guessed := sorted(index.namesakes.guessed):
            yield (
                f"There is more than one {guessed[0]}, and the log does not say which "
                "a pass ran on. Dumps are matched by order and likeness, which may be "
                "wrong; print with --mlir-print-ir-module-scope to be sure."
            )
        if is_log and not index.saw_after:
            yield (
                "The log has only dumps before passes: each result is taken from the "
                "next dump, and the last is unknown."
            )


def _hang_note(silent: float, seconds: float) -> str:
    if silent > seconds / 4:
        return f"The compiler had printed nothing for {silent:.1f} s."
    return "Passes were still ending, so the time limit may just be too short."
