"""Which lines of the user's code have run, and which statements never did."""

import bisect
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from elftools.elf.elffile import ELFFile
from tree_sitter import Node

from opscope.ascendc.cpu._direct import without_qualifiers
from opscope.cpp import descendants, node_text, parse
from opscope.tensors import Array

Line = tuple[Path, int]

_HOOK = b"\0__sanitizer_cov_trace_pc\0"
_SYMBOL = np.dtype(
    [("name", "<u4"), ("info", "u1"), ("_", "V3"), ("start", "<i8"), ("size", "<i8")]
)
_FUNCTION = 2
_STATEMENTS = ("expression_statement", "return_statement", "declaration")
_BLOCKS = ("compound_statement", "case_statement", "else_clause", "preproc_")


def _calls_and_functions(program: Path) -> tuple[Array, Array]:
    """Where each call of the hook returns to, and where each function starts."""
    with program.open("rb") as file:
        section = (elf := ELFFile(file)).get_section_by_name
        base, text = section(".text")["sh_addr"], section(".text").data()
        symbols = np.frombuffer(section(".symtab").data(), _SYMBOL)
        name = section(".strtab").data().index(_HOOK) + 1
    hook = symbols["start"][symbols["name"] == name][0]
    if elf["e_machine"] == "EM_AARCH64":  # bl
        words = np.frombuffer(text, "<i4", len(text) // 4)
        at = np.flatnonzero(words >> 26 & 63 == 0b100101)
        returns = base + 4 * at + 4
        targets = returns - 4 + (words[at] << 6 >> 4)
    else:  # call rel32
        code = np.frombuffer(text, np.uint8)
        at = np.flatnonzero(code[:-4] == 0xE8)
        returns = base + at + 5
        targets = returns + code[np.add.outer(at, range(1, 5))].view("<i4")[:, 0]
    starts = symbols["start"][symbols["info"] & 15 == _FUNCTION]
    return returns[targets == hook], np.unique(starts)


def block_lines(
    program: Path,
    addresses: Sequence[int],
    places: Sequence[tuple[Path | None, int | None]],
) -> dict[int, set[Line]]:
    """The user's lines in each block, which reaches from its call to the next."""
    returns, functions = _calls_and_functions(program)
    after = np.searchsorted(returns - 5, addresses, "right")
    starts = functions[np.searchsorted(functions, addresses, "right") - 1]
    # A function's first instructions come before the call of its first block.
    numbers = np.maximum(after - 1, np.searchsorted(returns, starts))
    blocks, calls = dict[int, set[Line]](), returns.tolist()
    for number, (path, line) in zip(numbers.tolist(), places, strict=True):
        if path and line and number < len(calls):
            blocks.setdefault(calls[number], set()).add((path, line))
    return blocks


class Coverage:
    """Of the programs that one process runs. `path` tells the ways through apart."""

    def __init__(self) -> None:
        self.path = 0
        self._seen: dict[Path, set[int]] = {}
        self._news: dict[Line, bool] = {}

    def add(self, program: Path, blocks: Mapping[int, set[Line]], ran: Array) -> None:
        if program not in self._seen:
            built = (line for lines in blocks.values() for line in lines)
            self._news = dict.fromkeys(built, False) | self._news
        own = blocks.keys() & ran.tolist()
        self.path = zlib.crc32(np.array(sorted(own)).tobytes())
        seen = self._seen.setdefault(program, set())
        self._news |= {line: True for block in own - seen for line in blocks[block]}
        seen |= own

    def news(self) -> dict[Line, bool]:
        """The lines that have been built, or have run, since the last time."""
        news, self._news = self._news, {}
        return news


def _block_of(node: Node) -> Node | None:
    while node.parent and not node.parent.type.startswith(_BLOCKS):
        if node.parent.type == "if_statement":  # a branch without braces
            return node
        node = node.parent
    return node.parent


def _statements(text: str) -> Iterator[Node]:
    """Those of functions that run on the chip or the host, not in the compiler."""
    found: dict[int, Node] = {}
    for function in descendants(parse(without_qualifiers(text))):
        body = function.child_by_field_name("body")
        if function.type == "function_definition" and body:
            head = node_text(function)[: body.start_byte - function.start_byte]
            nodes = () if "constexpr" in head else descendants(body)
            found |= {n.start_byte: n for n in nodes if n.type in _STATEMENTS}
    for node in (found[start] for start in sorted(found)):
        words = node_text(node)
        is_idle = node.type == "declaration" and "=" not in words
        if not (is_idle or words == ";" or words.startswith(("constexpr", "static"))):
            yield node


def statements_run(
    text: str, built: Collection[int], ran: Collection[int]
) -> list[tuple[int, int, bool]]:
    """The first and last line of each statement, and whether it ran.

    One that has no code is an empty macro, if others of its block ran. Otherwise it was
    never built, as for a key that was not reached.
    """
    ran_in_order = sorted(ran)

    def has_run(first: int, last: int) -> bool:
        at = bisect.bisect_left(ran_in_order, first)
        return at < len(ran_in_order) and ran_in_order[at] <= last

    found = []
    for node in _statements(text):
        first, last = node.start_point.row + 1, node.end_point.row + 1
        if any(line in built for line in range(first, last + 1)):
            found.append((first, last, has_run(first, last)))
        elif block := _block_of(node):
            # An else's first line may be the last of the branch before it.
            start, end = block.start_point.row + 2, block.end_point.row + 1
            is_whole = block.parent and block.parent.type == "function_definition"
            if not (has_run(start - 1, end) if is_whole else has_run(start, end - 1)):
                found.append((first, last, False))
    return found
