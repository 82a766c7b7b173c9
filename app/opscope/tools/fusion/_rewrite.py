"""A small declarative rewrite engine for dataflow graphs.

A rule is a source pattern, a constraint and a result pattern. Applying it redirects the
users of the matched root to the result. Other matched nodes go only once nothing uses
them, so shared values survive.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from opscope.base import Task, UnsupportedError

STEP_LIMIT = 10_000
ROOT = "root"


@dataclass(frozen=True)
class Node:
    """Patterns see `op` and `operands`. An `effect` has no result and is never dead.

    `name`, `detail` and `line` say what the node stands for in the source.
    """

    id: int
    op: str
    operands: tuple[int, ...] = ()
    index: tuple[str, ...] | None = None
    effect: bool = False
    name: str = ""
    detail: str = ""
    line: int | None = None


Graph = tuple[Node, ...]
Match = Mapping[str, Node]


@dataclass(frozen=True)
class Var:
    """Any node; the same one wherever the name recurs."""

    name: str

    def __str__(self) -> str:
        return self.name


class OpPattern:
    """In a source pattern, a node with these operands, bound to the name `bind`.

    With `more`, it may have further operands; in a result, it takes the root's. In a
    result, `like` names the node whose place in the source the new one takes, and
    `index` computes its index.
    """

    def __init__(
        self,
        op: str,
        *operands: "Pattern",
        bind: str = "",
        more: bool = False,
        like: str = "",
        index: Callable[[Match], tuple[str, ...]] | None = None,
    ) -> None:
        self.op, self.operands, self.bind, self.more = op, operands, bind, more
        self.like, self.index = like, index

    def __str__(self) -> str:
        inside = ", ".join([*map(str, self.operands), *["…"] * self.more])
        return f"{self.op}({inside})" if inside else self.op


class AnyOf:
    """The first of these source patterns that matches."""

    def __init__(self, *choices: OpPattern) -> None:
        self.choices = choices

    def __str__(self) -> str:
        return " | ".join(map(str, self.choices))


Pattern = Var | OpPattern | AnyOf


@dataclass(frozen=True)
class RewriteRule:
    """`source` becomes `result`, or is deleted if that is None.

    `beside` must match a second node, which shares an operand with `source`. `where`
    is the constraint. `also` lists effects to add.
    """

    name: str
    tag: str
    summary: str
    source: OpPattern | AnyOf
    result: Var | OpPattern | None
    also: tuple[OpPattern, ...] = ()
    beside: OpPattern | None = None
    where: Callable[[Match], bool] | None = None

    @property
    def roots(self) -> tuple[OpPattern, ...]:
        return self.source.choices if isinstance(self.source, AnyOf) else (self.source,)

    def __str__(self) -> str:
        source = f"{self.roots[0]}, {self.beside}" if self.beside else self.roots[0]
        kept = [part for part in (self.result, self.beside, *self.also) if part]
        return f"{source} → {', '.join(map(str, kept)) or 'nothing'}"


class RuleSet:
    """Rules by name and by tag. Earlier ones are tried first."""

    def __init__(self, *rules: RewriteRule) -> None:
        self._rules: dict[str, RewriteRule] = {}
        for rule in rules:
            self.register(rule)

    def register(self, rule: RewriteRule) -> None:
        if rule.name in self._rules:
            raise ValueError(f"there is a rule named {rule.name} already")
        self._rules[rule.name] = rule

    def __getitem__(self, name: str) -> RewriteRule:
        return self._rules[name]

    def __iter__(self) -> Iterator[RewriteRule]:
        return iter(self._rules.values())

    def tagged(self, *tags: str) -> tuple[RewriteRule, ...]:
        return tuple(rule for rule in self if rule.tag in tags)


@dataclass(frozen=True)
class RewriteStep:
    """One rewrite: `matched` are ids in `before`, and `results` ids in `after`."""

    rule: str
    before: Graph
    after: Graph
    matched: frozenset[int]
    results: frozenset[int]

    @property
    def lines(self) -> tuple[int, ...]:
        """The source lines of the matched ops."""
        nodes = (node for node in self.before if node.id in self.matched)
        return tuple(sorted({node.line for node in nodes if node.line}))


def rewrite(
    graph: Graph, rules: Sequence[RewriteRule], *, task: Task, limit: int = STEP_LIMIT
) -> tuple[Graph, tuple[RewriteStep, ...]]:
    """Apply `rules` until none matches; return the final graph and every step."""
    state = _State(graph)
    steps: list[RewriteStep] = []
    while found := next(state.matches(rules), None):
        task.check()
        rule, match, matched = found
        if len(steps) == limit:
            raise UnsupportedError(
                f"the rules reach no fixed point within {limit:,} rewrites; the next "
                f"would be {rule.name}"
            )
        results = state.apply(rule, match)
        before, graph = graph, tuple(state.nodes.values())
        steps.append(RewriteStep(rule.name, before, graph, frozenset(matched), results))
    return graph, tuple(steps)


_Found = tuple[Match, tuple[int, ...]]


class _State:
    """The graph being rewritten, indexed by op and by operand."""

    def __init__(self, graph: Graph) -> None:
        self.nodes: dict[int, Node] = {}
        # Dicts as ordered sets, so that a run always takes the same steps.
        self._by_op: defaultdict[str, dict[int, None]] = defaultdict(dict)
        self._users: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self._last_id = max((node.id for node in graph), default=0)
        for node in graph:
            self._put(node)

    def matches(
        self, rules: Iterable[RewriteRule]
    ) -> Iterator[tuple[RewriteRule, Match, tuple[int, ...]]]:
        for rule in rules:
            for choice in rule.roots:
                for root in map(self.nodes.__getitem__, self._by_op[choice.op]):
                    found = self._match(choice, root, ({ROOT: root}, ()))
                    if found and rule.beside:
                        found = self._match_beside(rule.beside, root, found)
                    if found and (not rule.where or rule.where(found[0])):
                        yield rule, *found

    def _match(self, pattern: Pattern, node: Node, so_far: _Found) -> _Found | None:
        match, matched = so_far
        if isinstance(pattern, Var):
            same = match.get(pattern.name, node) is node
            return ({**match, pattern.name: node}, matched) if same else None
        if isinstance(pattern, AnyOf):
            tries = (self._match(choice, node, so_far) for choice in pattern.choices)
            return next(filter(None, tries), None)
        surplus = len(node.operands) - len(pattern.operands)
        if node.op != pattern.op or surplus < 0 or (surplus and not pattern.more):
            return None
        if pattern.bind:
            match = {**match, pattern.bind: node}
        found: _Found | None = (match, (*matched, node.id))
        for inner, operand in zip(pattern.operands, node.operands, strict=False):
            found = found and self._match(inner, self.nodes[operand], found)
        return found

    def _match_beside(
        self, pattern: OpPattern, root: Node, so_far: _Found
    ) -> _Found | None:
        neighbours = min((self._users[o] for o in root.operands), key=len)
        others = (self.nodes[other] for other in neighbours if other != root.id)
        tries = (self._match(pattern, other, so_far) for other in others)
        return next(filter(None, tries), None)

    def apply(self, rule: RewriteRule, match: Match) -> frozenset[int]:
        root = match[ROOT]
        made = [self._build(effect, match, effect=True) for effect in rule.also]
        if rule.result:
            more = root.operands[len(rule.roots[0].operands) :]
            result = self._build(rule.result, match, effect=root.effect, more=more)
            made.append(result)
            for user in [self.nodes[user] for user in self._users.pop(root.id, ())]:
                operands = tuple(result if o == root.id else o for o in user.operands)
                self._put(dataclasses.replace(user, operands=operands))
        self._erase(root)
        return frozenset(made)

    def _build(
        self,
        pattern: Pattern,
        match: Match,
        *,
        effect: bool = False,
        more: tuple[int, ...] = (),
    ) -> int:
        if isinstance(pattern, Var):
            return match[pattern.name].id
        assert isinstance(pattern, OpPattern), "a result pattern has no alternatives"
        operands = tuple(self._build(inner, match) for inner in pattern.operands)
        operands += more * pattern.more
        index = pattern.index(match) if pattern.index else None
        if not effect and not pattern.like:
            # Equal values are one node, so that patterns can compare them by identity.
            for node in map(self.nodes.__getitem__, self._by_op[pattern.op]):
                if (node.operands, node.index) == (operands, index):
                    return node.id
        self._last_id += 1
        node = Node(self._last_id, pattern.op, operands, index, effect)
        if like := match.get(pattern.like):
            node = dataclasses.replace(
                node, name=like.name, detail=like.detail, line=like.line
            )
        self._put(node)
        return node.id

    def _put(self, node: Node) -> None:
        self.nodes[node.id] = node
        self._by_op[node.op][node.id] = None
        for operand in node.operands:
            self._users[operand][node.id] = None

    def _erase(self, root: Node) -> None:
        dead = [root]
        while dead:
            node = dead.pop()
            del self.nodes[node.id], self._by_op[node.op][node.id]
            for operand in dict.fromkeys(node.operands):
                del self._users[operand][node.id]
                if not self._users[operand]:
                    dead.append(self.nodes[operand])
