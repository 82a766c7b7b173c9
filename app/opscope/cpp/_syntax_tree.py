"""Reads names and parts off tree-sitter's C++ nodes."""

from collections.abc import Iterator

from tree_sitter import Node


class Unevaluated(Exception):
    """The source needs more of C++ than its reader knows."""


def text(node: Node) -> str:
    return (node.text or b"").decode()


def child(node: Node, field: str) -> Node:
    found = node.child_by_field_name(field)
    if found is None:
        raise Unevaluated(brief(node))
    return found


def brief(node: Node) -> str:
    words = " ".join(text(node)[:200].split())
    return words if len(words) <= 50 else words[:47] + "..."


def base_name(node: Node) -> str:
    """``std::vector<int>`` is ``vector``."""
    return text(node).partition("<")[0].rpartition("::")[2].strip()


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
        [p for p in found.named_children if text(p) != "void"] if node and found else []
    )


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += node.named_children
