"""The access-topology rules.

``down(x)`` is a value that is indexed just like x; it travels from the matmul result
towards the outputs. ``up(a, b)`` is the obligation that b be indexed like a; it travels
towards the inputs. ``sum(a)`` computes nothing: its index records which of a's
coordinates are kept, and where. Ops that no rule matches are the blockers.

The order below gives short traces. The verdict and the offsets do not depend on it.
"""

from opscope.tools.fusion._index import Index, compose
from opscope.tools.fusion._rewrite import ROOT, AnyOf, Match, Op, Rule, RuleSet, Var

a, b, x, y, z = map(Var, "abxyz")


def _down(value: Var) -> Op:
    return Op("down", value)


def _up(like: Var | Op, value: Var | Op) -> Op:
    return Op("up", like, value)


def _index_of_expand(match: Match) -> Index:
    return match["expand"].index or ()


def _index_of_both_sums(match: Match) -> Index:
    return compose(match["inner"].index or (), match[ROOT].index or ())


_FILL = AnyOf(Op("constant"), Op("expand", Op("constant")))
_MM = Op("matmul")

RULES = RuleSet(
    Rule(
        "N1",
        "normalize",
        "Only access counts, so one op stands for all unary ones",
        Op("elementwise", x),
        Op("unary", x, like=ROOT),
    ),
    Rule(
        "N2",
        "normalize",
        "One op stands for all binary ones",
        Op("elementwise", x, y),
        Op("binary", x, y, like=ROOT),
    ),
    Rule(
        "N3",
        "normalize",
        "A constant operand reads no memory",
        AnyOf(Op("binary", x, _FILL), Op("binary", _FILL, x)),
        Op("unary", x, like=ROOT),
    ),
    Rule(
        "N4",
        "normalize",
        "A wider op reads what a chain of binary ones would",
        Op("elementwise", x, y, z, more=True),
        Op("elementwise", Op("binary", x, y, like=ROOT), z, more=True, like=ROOT),
    ),
    Rule(
        "U1",
        "topology",
        "A value is indexed like itself",
        AnyOf(_up(_down(x), x), _up(x, _down(x))),
        None,
    ),
    Rule(
        "U5",
        "topology",
        "A value is indexed like itself, also once its marker is gone",
        _up(a, a),
        None,
    ),
    Rule(
        "U8",
        "topology",
        "Equal obligations are one, so a value used twice is loaded once",
        _up(a, b),
        None,
        beside=_up(a, b),
    ),
    Rule(
        "U9",
        "topology",
        "A constant needs no address",
        _up(a, Op("constant")),
        None,
    ),
    Rule(
        "S1",
        "topology",
        "Two changes of coordinates are one",
        Op("sum", Op("sum", a, bind="inner")),
        Op("sum", a, index=_index_of_both_sums),
    ),
    Rule(
        "U4",
        "topology",
        "A broadcast drops the missing axes and pins the stretched ones to 0",
        _up(a, Op("expand", b, bind="expand")),
        _up(Op("sum", a, index=_index_of_expand), b),
    ),
    Rule(
        "D1",
        "topology",
        "A unary op keeps the coordinate",
        Op("unary", _down(x)),
        _down(x),
    ),
    Rule(
        "D2",
        "topology",
        "The matmul result is in a register already",
        Op("load", _down(x)),
        _down(x),
    ),
    Rule(
        "D3",
        "topology",
        "A binary op keeps the coordinate, if its other operand is indexed alike",
        AnyOf(Op("binary", _down(x), y), Op("binary", y, _down(x))),
        _down(x),
        also=(_up(x, y),),
    ),
    Rule(
        "U2",
        "topology",
        "To be indexed like down(a) is to be indexed like a",
        _up(_down(a), b),
        _up(a, b),
    ),
    Rule(
        "U3",
        "topology",
        "down(b) is indexed as b is",
        _up(a, _down(b)),
        _up(a, b),
    ),
    Rule(
        "U6",
        "topology",
        "An obligation passes through a unary op to its operand",
        _up(a, Op("unary", x)),
        _up(a, x),
    ),
    Rule(
        "U7",
        "topology",
        "An obligation passes through a binary op to both operands",
        _up(a, Op("binary", x, y)),
        _up(a, y),
        also=(_up(a, x),),
    ),
    Rule(
        "X1",
        "discharge",
        "This input is loaded at the result's own coordinate",
        _up(_MM, Op("input")),
        None,
    ),
    Rule(
        "X2",
        "discharge",
        "This input is loaded at a coordinate that follows from the result's",
        _up(Op("sum", _MM), Op("input")),
        None,
    ),
    Rule(
        "X3",
        "discharge",
        "This output is written at the result's own coordinate",
        _up(_MM, Op("output")),
        None,
    ),
)
