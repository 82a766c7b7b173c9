"""Parses C++ with tree-sitter, and reads names and parts off its nodes."""

import bisect
import itertools
from collections.abc import Iterator

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from opscope.cpp._preprocessor import TranslationUnit
from opscope.cpp._source import SPLICE, SourceLine


class Unevaluated(Exception):
    """The source needs more of C++ than its reader knows."""


class SyntaxTree:
    """Of a unit that was preprocessed whole."""

    def __init__(self, unit: TranslationUnit) -> None:
        self.unit = unit
        pieces = [
            f"{line.text}\n"[start:end].replace(SPLICE, "").encode()
            for line in unit.lines
            for start, end in itertools.pairwise([*line.offsets, None])
        ]
        self._starts = list(itertools.accumulate(map(len, pieces), initial=0))[:-1]
        self._places = [place for line in unit.lines for place in line.places]
        self.text = b"".join(pieces).decode()
        self.root = parse(self.text)

    def place_of(self, node: Node) -> SourceLine:
        return self._places[bisect.bisect_right(self._starts, node.start_byte) - 1]


def parse(code: str) -> Node:
    return Parser(Language(tree_sitter_cpp.language())).parse(code.encode()).root_node


def node_text(node: Node) -> str:
    return (node.text or b"").decode()


def child(node: Node, field: str) -> Node:
    found = node.child_by_field_name(field)
    if found is None:
        raise Unevaluated(brief(node))
    return found


def brief(node: Node) -> str:
    words = " ".join(node_text(node)[:200].split())
    return words if len(words) <= 50 else words[:47] + "..."


def base_name(node: Node) -> str:
    """``std::vector<int>`` is ``vector``."""
    return node_text(node).partition("<")[0].rpartition("::")[2].strip()


def declared_name(declarator: Node) -> str:
    while inner := declarator.child_by_field_name("declarator") or (
        declarator.type == "reference_declarator" and declarator.named_children[-1]
    ):
        declarator = inner
    return base_name(declarator)


def parameters(function: Node) -> list[Node]:
    node: Node | None = function
    while node and not (found := node.child_by_field_name("parameters")):
        node = node.child_by_field_name("declarator") or (
            node.named_children[-1] if node.type == "reference_declarator" else None
        )
    return (
        [p for p in found.named_children if node_text(p) != "void"]
        if node and found
        else []
    )


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += node.named_children
