"""Reading a large log on several cores.

A log is read forwards, so that its first stages show at once. Meanwhile child processes
read it in segments from its end backwards. A segment runs from one dump of the whole
module to another, since little else that came before such a dump matters after it.
A child cannot know what came before, so its result is only an offer: the forward reader
takes it if it would have found the same, and else reads that segment itself.
"""

import contextlib
import gc
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

from opscope.base import Cancelled, InputError, Task, call_in_child
from opscope.pipeline.logs._recorder import Recorder
from opscope.pipeline.logs._scanner import DumpHeader, DumpScanner, FileSpan, PassDump
from opscope.pipeline.logs._stage_index import SegmentIndex, StageIndex

SEGMENT_BYTES = 16 << 20
_MIN_SEGMENTS = 8  # fewer are read before a child has started
_MAX_CHILDREN = 3
# To bound memory, a segment with more than this is left to the forward reader.
_MAX_DUMP_BYTES = 16 << 20
_MAX_OUTPUT_BYTES = 256 << 10


class _Segment(NamedTuple):
    findings: SegmentIndex
    output: list[bytes]
    last_header: DumpHeader
    last_span: FileSpan

    def last_dump(self) -> PassDump:
        path, start, _ = self.last_span
        return PassDump(self.last_header, path, start, self.last_span.read(), None)


def read_log(
    log: Path, recorder: Recorder, progress: Callable[[int], None], task: Task
) -> None:
    """`progress` is told how many bytes have been read."""
    scanner = DumpScanner(log)
    offers: dict[int, _Segment] = {}  # by the start of the dump before them

    def feed(items: Iterable[PassDump | bytes]) -> None:
        recorder.feed(items)
        progress(scanner.offset)

    end = SEGMENT_BYTES
    with _children(scanner, offers, task):
        while dump := _read_past(end, scanner, feed, recorder.rests_on):
            while (offer := offers.pop(dump.start, None)) and recorder.adopt(
                offer.findings, offer.output
            ):
                dump = offer.last_dump()
                scanner.offset = dump.span.end
                feed(())
            # Also with no offer, so that no result depends on who was faster.
            recorder.index.restart_at(dump)
            end = (dump.start // SEGMENT_BYTES + 1) * SEGMENT_BYTES


def _read_past(
    end: int,
    scanner: DumpScanner,
    feed: Callable[[Iterable[PassDump | bytes]], None],
    rests_on: Callable[[PassDump], bool],
) -> PassDump | None:
    """Read up to the first dump past `end` at which a segment can end."""
    for items in scanner.blocks(final=True):
        fed = 0
        for count, item in enumerate(items if scanner.offset > end else (), 1):
            if isinstance(item, PassDump) and item.start >= end and _may_be_whole(item):
                feed(items[fed:count])
                fed = count
                if rests_on(item):
                    scanner.offset = item.span.end
                    return item
        feed(items[fed:])
    return None


def _may_be_whole(dump: PassDump) -> bool:
    return dump.unit is None and dump.body is not None


@contextlib.contextmanager
def _children(
    forward: DumpScanner, offers: dict[int, _Segment], task: Task
) -> Iterator[None]:
    """They add to `offers` until they meet the forward reader."""
    log = forward.path
    last = log.stat().st_size // SEGMENT_BYTES - 1
    count = min((os.cpu_count() or 1) - 1, _MAX_CHILDREN) * (last >= _MIN_SEGMENTS)
    stride = count * SEGMENT_BYTES

    def receive(partial: object) -> None:
        offset, offer = cast(tuple[int, dict[int, _Segment]], partial)
        offers.update(offer)
        if offset - stride <= forward.offset:
            raise Cancelled  # of this child alone

    def run(first: int) -> None:
        starts = range(first * SEGMENT_BYTES, 0, -stride)
        try:
            call_in_child(_offer_segments, log, starts, SEGMENT_BYTES, task=shared)
        except Cancelled:
            pass
        except Exception as error:
            task.log(f"Reading {log.name} goes on with one core fewer: {error}")

    shared = Task(on_partial=receive)
    threads = [threading.Thread(target=run, args=(last - n,)) for n in range(count)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        shared.cancel()
        for thread in threads:
            thread.join()


def _offer_segments(log: Path, starts: range, size: int, *, task: Task) -> None:
    gc.disable()  # this process makes many tuples and no cycles
    saw_after = b" IR Dump After " in FileSpan(log, 0, size).read()
    scanner = DumpScanner(log, _MAX_DUMP_BYTES)
    for start in starts:
        scanner.offset, offer = start, {}
        with contextlib.suppress(InputError):
            if first := _first_module(scanner, start + size):
                offer = _offer(first, scanner, start + size, saw_after, task)
        task.publish((start, offer))


def _first_module(scanner: DumpScanner, end: int) -> PassDump | None:
    for items in scanner.blocks(final=True):
        for item in items:
            if isinstance(item, PassDump) and item.start < end and _may_be_whole(item):
                return item
        if scanner.offset >= end:
            break
    return None


def _offer(
    first: PassDump, scanner: DumpScanner, end: int, saw_after: bool, task: Task
) -> dict[int, _Segment]:
    index, output, output_bytes = StageIndex(), [], 0

    def feed(items: Iterable[PassDump | bytes]) -> None:
        nonlocal output_bytes
        task.check()
        for item in items:
            if isinstance(item, PassDump):
                index.add(item)
            else:
                output.append(item)
                output_bytes += len(item)
        if output_bytes > _MAX_OUTPUT_BYTES:
            raise InputError("has too much other output", first.path)

    index.start_within(first, saw_after)
    scanner.offset = first.span.end
    if last := _read_past(end, scanner, feed, index.rests_on):
        return {first.start: _Segment(index.findings(), output, last.header, last.span)}
    return {}
