"""A line of IR without those long parts of its types that have not changed."""

import re

_LONG = re.compile(
    r"#hivm\.address_space<(\w+)>|(?<=strided<)[^<>]{4,200}(?=>)"
    r"|(?<=attributes \{)[^{}]{30,4000}(?=\})|(?<= \{)hacc\.[^{}]{20,400}(?=\})"
)
_LONGEST_LINE = 20_000  # a longer one is a literal, and too slow to search

Spans = list[tuple[int, int]]


def shortened(line: str, marks: Spans) -> tuple[str, Spans]:
    """Also gives the `marks` at their new places."""
    if len(line) > _LONGEST_LINE:
        return line, marks
    for found in reversed(list(_LONG.finditer(line))):
        start, end = found.span()
        if not any(first < end and start < last for first, last in marks):
            short = found[1] or "…"
            line, less = line[:start] + short + line[end:], end - start - len(short)
            marks = [(a - less, b - less) if a >= end else (a, b) for a, b in marks]
    return line, marks
