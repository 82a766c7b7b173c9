"""What a code view shows: one listing, or two side by side, and how it is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opscope.base import Task, call_in_child
from opscope.pipeline import NO_LINE, Diff, Listing, compare_texts

# Past this many characters, single regex calls would hold the GIL for too long.
LARGE_TEXT = 6 << 20
CONTEXT_ROWS = 3


class HalfRow(NamedTuple):
    row: int
    pane: int


# A line on the screen: a row, rows that are folded away, or one side of a row.
Item = int | range | HalfRow


@dataclass(frozen=True)
class CodeDocument:
    listings: tuple[Listing, ...]
    rows: tuple[Sequence[int], ...]  # per listing, the line that each row shows
    columns: int
    diff: Diff | None = None

    @classmethod
    def of_listing(cls, listing: Listing) -> "CodeDocument":
        return cls((listing,), (range(len(listing.lines)),), _widest(listing))

    @classmethod
    def of_diff(cls, diff: Diff) -> "CodeDocument":
        columns = max(_widest(diff.left), _widest(diff.right))
        rows = (diff.left_rows, diff.right_rows)
        return cls((diff.left, diff.right), rows, columns, diff)

    @classmethod
    def of_plain_text(cls, text: str) -> "CodeDocument":
        lines = text.expandtabs(4).rstrip("\n").split("\n") if text else []
        return cls.of_listing(Listing(lines, [()] * len(lines)))

    def layout(self, folded: bool, stacked: bool) -> list[Item]:
        count = len(self.rows[0])
        if not self.diff:
            return list(range(count))
        items: list[Item] = []
        at = 0
        for hunk in self.diff.hunks(CONTEXT_ROWS) if folded else [range(count)]:
            items += fold(range(at, hunk.start))
            items += self._stack(hunk, self.diff) if stacked else hunk
            at = hunk.stop
        return items + fold(range(at, count))

    def _stack(self, rows: range, diff: Diff) -> Iterator[Item]:
        """A changed line goes right under its old self, so that their words line up."""
        for row in rows:
            if diff.changed[row]:
                panes = (pane for pane in (0, 1) if self.rows[pane][row] != NO_LINE)
                yield from (HalfRow(row, pane) for pane in panes)
            else:
                yield row


def fold(rows: range) -> list[Item]:
    return [rows] if len(rows) > 1 else list(rows)


def first_row(item: Item) -> int:
    return item if isinstance(item, int) else item[0]


def _widest(listing: Listing) -> int:
    return max(map(len, listing.lines), default=0)


def load_document(
    before: str | None, after: str, function: str, task: Task
) -> CodeDocument:
    """The diff, or just `after` if there is no `before` or no visible change."""
    if max(len(before or ""), len(after)) > LARGE_TEXT:
        result = call_in_child(compare_texts, before, after, function, task=task)
    else:
        result = compare_texts(before, after, function, task=task)
    if isinstance(result, Diff):
        return CodeDocument.of_diff(result)
    return CodeDocument.of_listing(result)
