"""A line diff of two stages that ignores renumbering and indentation.

Lines are matched with their value names masked. Matching then tells which definition
on the left is which on the right, and a matched line whose operands do not correspond
is a change after all.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from opscope.base import InputError, Task
from opscope.mlir import op_name
from opscope.pipeline._run import PipelineRun
from opscope.pipeline.diff._listing import Listing, make_listing
from opscope.pipeline.diff._sequences import match
from opscope.pipeline.diff._ssa_values import HOLE, SsaValues

MAX_DIFF_LINES = 500_000
MAX_MARKED_LENGTH = 20_000
NO_LINE = -1

_CONTEXT_LINES = 2
_WORD = re.compile(r"[\w.]+|\s+|.")

Spans = list[tuple[int, int]]
_Keys = Callable[[range], list[Hashable]]


@dataclass(frozen=True)
class _Mentions:
    """What word marks need of one side. Corresponding values share an id."""

    masked: list[str]
    starts: list[int]
    ids: list[int]
    lengths: list[int]

    def words(self, line: int, text: str) -> tuple[list[Hashable], list[int]]:
        """A line's words, and the columns at their edges."""
        keys: list[Hashable] = []
        edges = [len(text) - len(text.lstrip())]
        mention = self.starts[line]
        for word in _WORD.findall(self.masked[line]):
            is_value = word == HOLE
            keys.append((self.ids[mention],) if is_value else word)
            edges.append(edges[-1] + (self.lengths[mention] if is_value else len(word)))
            mention += is_value
        return keys, edges


@dataclass(frozen=True)
class Diff:
    """Rows side by side. Row n shows lines `left_rows[n]` and `right_rows[n]`."""

    left: Listing
    right: Listing
    left_rows: list[int]
    right_rows: list[int]
    changed: list[bool]
    _left_mentions: _Mentions
    _right_mentions: _Mentions
    _marked: dict[int, tuple[Spans, Spans]] = field(default_factory=dict, compare=False)

    @property
    def changes(self) -> list[range]:
        """The runs of changed rows."""
        return [range(*m.span()) for m in re.finditer(b"\1+", bytes(self.changed))]

    def hunks(self, context: int) -> list[range]:
        """The changed rows with `context` rows around them, merged where they meet."""
        hunks: list[range] = []
        for change in self.changes:
            start = max(change.start - context, 0)
            if hunks and start <= hunks[-1].stop + 1:
                start = hunks.pop().start
            hunks.append(range(start, min(change.stop + context, len(self.changed))))
        return hunks

    def counts(self) -> tuple[int, int]:
        """How many lines are changed or removed, and how many changed or added."""
        rows = [row for change in self.changes for row in change]
        return (
            sum(self.left_rows[row] != NO_LINE for row in rows),
            sum(self.right_rows[row] != NO_LINE for row in rows),
        )

    def marks(self, row: int) -> tuple[Spans, Spans]:
        """The columns of the words that differ within a row, left and right."""
        if row not in self._marked:  # a view asks each time it wraps or paints
            self._marked[row] = self._find_marks(row)
        return self._marked[row]

    def _find_marks(self, row: int) -> tuple[Spans, Spans]:
        left, right = self.left_rows[row], self.right_rows[row]
        if not self.changed[row] or NO_LINE in (left, right):
            return [], []
        lengths = len(self.left.lines[left]), len(self.right.lines[right])
        if max(lengths) > MAX_MARKED_LENGTH:
            return [(0, lengths[0])], [(0, lengths[1])]
        old, old_edges = self._left_mentions.words(left, self.left.lines[left])
        new, new_edges = self._right_mentions.words(right, self.right.lines[right])
        if _shape(old) == _shape(new):  # only operands differ: mark them in place
            different = [n for n in range(len(old)) if old[n] != new[n]]
            gaps = [(range(n, n + 1), range(n, n + 1)) for n in different]
        else:
            gaps = [(a, b) for same, a, b in match(old, new) if not same]
        return (
            _columns([a for a, _ in gaps], old, old_edges),
            _columns([b for _, b in gaps], new, new_edges),
        )


def _columns(gaps: list[range], words: list[Hashable], edges: list[int]) -> Spans:
    """Marks with only a space between them are one."""
    spans: Spans = []
    end = 0
    for gap in filter(None, gaps):
        joined = spans and words[end : gap.start] in ([], [" "])
        spans.append((spans.pop()[0] if joined else edges[gap.start], edges[gap.stop]))
        end = gap.stop
    return spans


def _shape(words: list[Hashable]) -> list[Hashable]:
    return [None if isinstance(word, tuple) else word for word in words]


def compare_texts(
    before: str | None, after: str, function: str = "", *, task: Task
) -> Diff | Listing:
    """The diff, or just the listing of `after` if there is no change to show."""
    right = make_listing(after, function)
    if before is None or before == after:
        return right
    task.check()
    diff = diff_listings(make_listing(before, function), right)
    return diff if any(diff.changed) else right


def stage_changes(run: PipelineRun, index: int) -> Iterator[str]:
    """The lines of a pass's unified diff."""
    diff = diff_listings(
        make_listing(run.text_before(index)), make_listing(run.text(index))
    )
    for rows in diff.hunks(_CONTEXT_LINES):
        yield f"@@ {run.stages[index].label} @@"
        added: list[str] = []
        for row in rows:
            left, right = diff.left_rows[row], diff.right_rows[row]
            if not diff.changed[row]:
                yield from (*added, f" {diff.right.lines[right]}")
                added = []
                continue
            if left != NO_LINE:
                yield f"-{diff.left.lines[left]}"
            if right != NO_LINE:
                added.append(f"+{diff.right.lines[right]}")
        yield from added


def diff_listings(left: Listing, right: Listing) -> Diff:
    if max(len(left.lines), len(right.lines)) > MAX_DIFF_LINES:
        raise InputError(
            f"A diff is limited to {MAX_DIFF_LINES:,} lines a side; pick one function."
        )
    old, new = SsaValues(left.lines), SsaValues(right.lines)
    prints = old.fingerprints(), new.fingerprints()
    levels = [
        (_slicer(prints[0]), _slicer(prints[1]), True),
        (_slicer(prints[0]), _slicer(prints[1]), False),
        (_slicer(old.masked), _slicer(new.masked), False),
        (_op_names(left), _op_names(right), False),
    ]
    rows = list(_rows(range(len(left.lines)), range(len(right.lines)), levels))
    changed = [
        a == NO_LINE or b == NO_LINE or old.masked[a] != new.masked[b] for a, b in rows
    ]
    old_ids, new_ids = _shared_ids(old, new, rows, changed, prints)
    old_starts, new_starts = old.starts, new.starts
    changed = [
        differs
        or old_ids[old_starts[a] : old_starts[a + 1]]
        != new_ids[new_starts[b] : new_starts[b + 1]]
        for (a, b), differs in zip(rows, changed, strict=True)
    ]
    return Diff(
        left,
        right,
        [a for a, _ in rows],
        [b for _, b in rows],
        changed,
        _Mentions(old.masked, old_starts, old_ids, list(map(len, old.names))),
        _Mentions(new.masked, new_starts, new_ids, list(map(len, new.names))),
    )


def _slicer(keys: Sequence[Hashable]) -> _Keys:
    return lambda lines: list(keys[lines.start : lines.stop])


def _op_names(listing: Listing) -> _Keys:
    lines = listing.lines
    return lambda numbers: [op_name(lines[n]) or lines[n].strip()[:1] for n in numbers]


def _rows(
    left: range, right: range, levels: Sequence[tuple[_Keys, _Keys, bool]]
) -> Iterator[tuple[int, int]]:
    """Pair lines by the strictest key first, and what is left between by the next."""
    if not (levels and left and right) or len(left) == len(right) == 1:
        yield from zip_longest(left, right, fillvalue=NO_LINE)
        return
    left_keys, right_keys, in_place = levels[0]
    for same, a, b in match(left_keys(left), right_keys(right), in_place=in_place):
        ours, theirs = left[a.start : a.stop], right[b.start : b.stop]
        yield from (
            zip(ours, theirs, strict=True) if same else _rows(ours, theirs, levels[1:])
        )


def _shared_ids(
    old: SsaValues,
    new: SsaValues,
    rows: list[tuple[int, int]],
    changed: list[bool],
    prints: tuple[list[int], list[int]],
) -> tuple[list[int], list[int]]:
    """Each side's mentions, numbered so that corresponding values have one number."""
    partner: dict[int, int] = {}
    edited = []
    for (a, b), differs in zip(rows, changed, strict=True):
        if differs:
            edited.append((a, b))
        else:
            partner.update(zip(old.definitions[a], new.definitions[b], strict=False))
    # An op that only moved is still the same value; else a row's two sides are.
    arrivals: defaultdict[int, deque[int]] = defaultdict(deque)
    for _, b in edited:
        if b != NO_LINE:
            arrivals[prints[1][b]].append(b)
    moved = [
        (a, arrivals[prints[0][a]].popleft())
        for a, _ in edited
        if a != NO_LINE and arrivals.get(prints[0][a])
    ]
    taken: set[int] = set()
    for a, b in [*moved, *(row for row in edited if NO_LINE not in row)]:
        for ours, theirs in zip(old.definitions[a], new.definitions[b], strict=False):
            if ours not in partner and theirs not in taken:
                partner[ours] = theirs
                taken.add(theirs)
    # What the text never defines can be known only by its name.
    undefined: dict[str, int] = {}
    renamed: dict[int, int] = {}
    first_free = len(new.ids)
    for side, known in ((old, partner), (new, renamed)):
        for value in set(side.ids) - side.origins.keys():
            name = side.names[value]
            known[value] = undefined.setdefault(name, first_free + len(undefined))
    return (
        [partner.get(value, -1 - value) for value in old.ids],
        list(map(renamed.get, new.ids, new.ids)),
    )
