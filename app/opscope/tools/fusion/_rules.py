"""The access-topology rules.

``down(x)`` is a value that is indexed just like x; it travels from the matmul result
towards the outputs. ``up(a, b)`` is the obligation that b be indexed like a; it travels
towards the inputs. ``sum(a)`` computes nothing: its index records which of a's
coordinates are kept, and where. Ops that no rule matches are the blockers.

The order below gives short traces. The verdict and the offsets do not depend on it.
"""

from opscope.tools.fusion._index import Index, compose
from opscope.tools.fusion._rewrite import (
    ROOT,
    AnyOf,
    Match,
    OpPattern,
    RewriteRule,
    RuleSet,
    Var,
)

a, b, x, y, z = map(Var, "abxyz")


def _down(value: Var) -> OpPattern:
    return OpPattern("down", value)


def _up(like: Var | OpPattern, value: Var | OpPattern) -> OpPattern:
    return OpPattern("up", like, value)


def _index_of_expand(match: Match) -> Index:
    return match["expand"].index or ()


def _index_of_both_sums(match: Match) -> Index:
    return compose(match["inner"].index or (), match[ROOT].index or ())


_FILL = AnyOf(OpPattern("constant"), OpPattern("expand", OpPattern("constant")))
_MM = OpPattern("matmul")

RULES = RuleSet(
    RewriteRule(
        "N1",
        "normalize",
        "Only access counts, so one op stands for all unary ones",
        OpPattern("elementwise", x),
        OpPattern("unary", x, like=ROOT),
    ),
    RewriteRule(
        "N2",
        "normalize",
        "One op stands for all binary ones",
        OpPattern("elementwise", x, y),
        OpPattern("binary", x, y, like=ROOT),
    ),
    RewriteRule(
        "N3",
        "normalize",
        "A constant operand reads no memory",
        AnyOf(OpPattern("binary", x, _FILL), OpPattern("binary", _FILL, x)),
        OpPattern("unary", x, like=ROOT),
    ),
    RewriteRule(
        "N4",
        "normalize",
        "A wider op reads what a chain of binary ones would",
        OpPattern("elementwise", x, y, z, more=True),
        OpPattern(
            "elementwise", OpPattern("binary", x, y, like=ROOT), z, more=True, like=ROOT
        ),
    ),
    RewriteRule(
        "U1",
        "topology",
        "A value is indexed like itself",
        AnyOf(_up(_down(x), x), _up(x, _down(x))),
        None,
    ),
    RewriteRule(
        "U5",
        "topology",
        "A value is indexed like itself, also once its marker is gone",
        _up(a, a),
        None,
    ),
    RewriteRule(
        "U8",
        "topology",
        "Equal obligations are one, so a value used twice is loaded once",
        _up(a, b),
        None,
        beside=_up(a, b),
    ),
    RewriteRule(
        "U9",
        "topology",
        "A constant needs no address",
        _up(a, OpPattern("constant")),
        None,
    ),
    RewriteRule(
        "S1",
        "topology",
        "Two changes of coordinates are one",
        OpPattern("sum", OpPattern("sum", a, bind="inner")),
        OpPattern("sum", a, index=_index_of_both_sums),
    ),
    RewriteRule(
        "U4",
        "topology",
        "A broadcast drops the missing axes and pins the stretched ones to 0",
        _up(a, OpPattern("expand", b, bind="expand")),
        _up(OpPattern("sum", a, index=_index_of_expand), b),
    ),
    RewriteRule(
        "D1",
        "topology",
        "A unary op keeps the coordinate",
        OpPattern("unary", _down(x)),
        _down(x),
    ),
    RewriteRule(
        "D2",
        "topology",
        "The matmul result is in a register already",
        OpPattern("load", _down(x)),
        _down(x),
    ),
    RewriteRule(
        "D3",
        "topology",
        "A binary op keeps the coordinate, if its other operand is indexed alike",
        AnyOf(OpPattern("binary", _down(x), y), OpPattern("binary", y, _down(x))),
        _down(x),
        also=(_up(x, y),),
    ),
    RewriteRule(
        "U2",
        "topology",
        "To be indexed like down(a) is to be indexed like a",
        _up(_down(a), b),
        _up(a, b),
    ),
    RewriteRule(
        "U3",
        "topology",
        "down(b) is indexed as b is",
        _up(a, _down(b)),
        _up(a, b),
    ),
    RewriteRule(
        "U6",
        "topology",
        "An obligation passes through a unary op to its operand",
        _up(a, OpPattern("unary", x)),
        _up(a, x),
    ),
    RewriteRule(
        "U7",
        "topology",
        "An obligation passes through a binary op to both operands",
        _up(a, OpPattern("binary", x, y)),
        _up(a, y),
        also=(_up(a, x),),
    ),
    RewriteRule(
        "X1",
        "discharge",
        "This input is loaded at the result's own coordinate",
        _up(_MM, OpPattern("input")),
        None,
    ),
    RewriteRule(
        "X2",
        "discharge",
        "This input is loaded at a coordinate that follows from the result's",
        _up(OpPattern("sum", _MM), OpPattern("input")),
        None,
    ),
    RewriteRule(
        "X3",
        "discharge",
        "This output is written at the result's own coordinate",
        _up(_MM, OpPattern("output")),
        None,
    ),
)
