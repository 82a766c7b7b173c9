import pytest

from opscope.cpp import BINARY, ExpressionError, constant_value, number


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        ("010", 8),
        ("-010", -8),
        ("0x1Full", 31),
        ("0b11", 3),
        ("1'000LU", 1000),
        ("1e-5f", 1e-5),
        ("-.5", -0.5),
        ("2.F", 2.0),
    ],
)
def test_literals(literal, value):
    assert (number(literal), type(number(literal))) == (value, type(value))


@pytest.mark.parametrize(
    "literal", ["09", "0x", "1uu", "1f", str(2**64), "9" * 5000], ids=range(6)
)
def test_what_a_compiler_refuses_has_no_value(literal):
    with pytest.raises(ExpressionError):
        number(literal)


def test_only_integers_are_divided_towards_zero():
    assert (constant_value("-7 / 2"), constant_value("-7 % 2")) == (-3, -1)
    assert BINARY["/"](-7.0, 2) == -3.5
    assert constant_value("1e3") is None
