"""What a code view shows: one listing, or two side by side, and how it is made."""

from collections.abc import Sequence
from dataclasses import dataclass

from opscope.base import Task, call_in_child
from opscope.pipeline import Diff, Listing, compare_texts

# Past this many characters, single regex calls would hold the GIL for too long.
LARGE_TEXT = 1 << 20
CONTEXT_ROWS = 3


@dataclass(frozen=True)
class Document:
    listings: tuple[Listing, ...]
    rows: tuple[Sequence[int], ...]  # per listing, the line that each row shows
    columns: int
    diff: Diff | None = None

    @classmethod
    def of_listing(cls, listing: Listing) -> "Document":
        return cls((listing,), (range(len(listing.lines)),), _widest(listing))

    @classmethod
    def of_diff(cls, diff: Diff) -> "Document":
        columns = max(_widest(diff.left), _widest(diff.right))
        rows = (diff.left_rows, diff.right_rows)
        return cls((diff.left, diff.right), rows, columns, diff)

    @classmethod
    def of_plain_text(cls, text: str) -> "Document":
        lines = text.expandtabs(4).rstrip("\n").split("\n") if text else []
        return cls.of_listing(Listing(lines, [()] * len(lines)))

    def layout(self, folded: bool) -> list[int | range]:
        """The rows from top to bottom; a range stands for rows that are folded away."""
        count = len(self.rows[0])
        if not (folded and self.diff):
            return list(range(count))
        items: list[int | range] = []
        at = 0
        for hunk in (*self.diff.hunks(CONTEXT_ROWS), range(count, count)):
            hidden = range(at, hunk.start)
            items += [hidden] if len(hidden) > 1 else hidden
            items += hunk
            at = hunk.stop
        return items


def _widest(listing: Listing) -> int:
    return max(map(len, listing.lines), default=0)


def load_document(
    before: str | None, after: str, function: str, task: Task
) -> Document:
    """The diff, or just `after` if there is no `before` or no visible change."""
    if len(before or "") + len(after) > LARGE_TEXT:
        result = call_in_child(compare_texts, before, after, function, task=task)
    else:
        result = compare_texts(before, after, function, task=task)
    if isinstance(result, Diff):
        return Document.of_diff(result)
    return Document.of_listing(result)
