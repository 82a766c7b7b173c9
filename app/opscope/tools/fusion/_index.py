"""Index programs: which element of one tensor goes with each element of another."""

from collections.abc import Sequence

from opscope.mlir.ir import AffineExpr

Shape = tuple[int | None, ...]

# One expression per axis of the tensor that is read, as a format string over the
# reader's coordinates. A bias is ("{1}",) and a per-row scale ("{0}", "0").
Index = tuple[str, ...]

_AFFINE = {
    "+": "({} + {})",
    "*": "({} * {})",
    "floordiv": "({} // {})",
    "ceildiv": "ceildiv({}, {})",
    "mod": "({} % {})",
}


def identity(rank: int) -> Index:
    return tuple(f"{{{axis}}}" for axis in range(rank))


def compose(outer: Sequence[str], inner: Index) -> Index:
    """`inner`, with the expressions of `outer` for its coordinates."""
    return tuple(expression.format(*outer) for expression in inner)


def broadcast_index(operand: Shape, result: Shape) -> Index:
    """Align from the right, drop missing axes and pin stretched ones to 0."""
    missing = len(result) - len(operand)
    return tuple(
        "0" if size == 1 and result[axis] != 1 else f"{{{axis}}}"
        for axis, size in enumerate(operand, missing)
    )


def unit_reshape_index(operand: Shape, result: Shape) -> Index | None:
    """For a reshape that only adds or removes axes of size 1."""
    if operand == result:
        return identity(len(result))
    kept = [axis for axis, size in enumerate(result) if size != 1]
    if [size for size in operand if size != 1] != [result[axis] for axis in kept]:
        return None
    axes = iter(kept)
    return tuple("0" if size == 1 else f"{{{next(axes)}}}" for size in operand)


def affine_text(expr: AffineExpr, dims: Sequence[str], symbols: Sequence[str]) -> str:
    kind, left, right = expr
    if kind in _AFFINE:
        sides = (affine_text(side, dims, symbols) for side in (left, right))
        return _AFFINE[kind].format(*sides)
    if kind == "constant":
        return str(left)
    return str((dims if kind == "dim" else symbols)[left])


def coordinate_names(rank: int) -> tuple[str, ...]:
    return _axis_names(rank, "b", ("row", "col"))


def size_names(rank: int) -> tuple[str, ...]:
    return _axis_names(rank, "B", ("M", "N"))


def _axis_names(rank: int, batch: str, matrix: tuple[str, str]) -> tuple[str, ...]:
    batches = [batch] if rank == 3 else [f"{batch}{i}" for i in range(rank - 2)]
    return (*batches, *matrix[max(0, 2 - rank) :])


def offset_formula(name: str, shape: Shape, index: Index, rank: int) -> str:
    """The row-major offset into tensor `name`, from a result coordinate of `rank`.

    The strides are the tensor's own. An axis that follows a coordinate has that
    coordinate's size, and is written with its name.
    """
    named = dict(zip(identity(rank), size_names(rank), strict=True))
    sizes = [
        named.get(expression) or (f"dim({name}, {axis})" if size is None else str(size))
        for axis, (expression, size) in enumerate(zip(index, shape, strict=True))
    ]
    terms = [
        "*".join(factor for factor in (position, *sizes[axis + 1 :]) if factor != "1")
        or "1"
        for axis, position in enumerate(compose(coordinate_names(rank), index))
        if position != "0"
    ]
    return " + ".join(terms) or "0"


def shape_text(shape: Shape) -> str:
    return f"[{', '.join('?' if size is None else str(size) for size in shape)}]"
