"""Holds the tensors that a log lists against the dtype columns of an operator."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from opscope.errorlog import LoggedTensor
from opscope.tools.explain._finding import SourceFinding

if TYPE_CHECKING:
    from opscope.ascendc import KernelSource
    from opscope.opinfo import Tensor

Pairs = tuple[tuple["Tensor", LoggedTensor], ...]

_MAX_TENSORS = 200
_LISTED = 2


def dtype_name(name: str) -> str:
    from opscope.tensors import find_dtype

    return dtype.name if (dtype := find_dtype(name)) else name


def paired(
    kernel: "KernelSource",
    column: Sequence["Tensor"],
    logged: Sequence[LoggedTensor],
    *,
    same_dtypes: bool = True,
    has_gaps: bool = False,
) -> Pairs | None:
    """Logs leave out absent optional tensors, and give each member of a list.

    One that `has_gaps` may leave out any: a dump lacks the inputs that are on the host.
    """
    op = kernel.operator and kernel.operator.op
    kinds = {(p.name, p.is_output): p.param_type for p in (op.ports if op else ())}
    inputs = {port.name for port in column if not port.is_output}
    names = {port.name for port in column}
    dtypes = [dtype_name(port.dtype) for port in column]

    def fits(at: int, tensor: LoggedTensor) -> bool:
        side, numbered, _ = tensor.name.partition(":")
        name = _port_name(tensor.name, names)
        if numbered and (side == "output") != column[at].is_output:
            return False
        is_typed = not same_dtypes or dtypes[at] == tensor.dtype
        return is_typed and name in ("", column[at].name)

    @functools.cache
    def rest(at: int, index: int, is_begun: bool) -> Pairs | None:
        if at == len(column):
            return () if index == len(logged) else None
        port = column[at]
        kind = kinds.get((port.name, port.is_output), "required" if op else "optional")
        if index < len(logged) and fits(at, logged[index]):
            for step in (1, 0)[: 1 + (kind == "dynamic")]:
                if (later := rest(at + step, index + 1, not step)) is not None:
                    return (port, logged[index]), *later
        is_in_place = port.is_output and port.name in inputs
        may_lack = has_gaps or is_begun or is_in_place or kind != "required"
        return rest(at + 1, index, False) if may_lack else None

    return rest(0, 0, False) if len(logged) + len(column) <= _MAX_TENSORS else None


def _port_name(name: str, names: set[str]) -> str:
    """aclnn writes ``pse_shift`` as ``pseShiftOptional``, and ``y`` as ``yOut``."""
    folded = {each.replace("_", "").lower(): each for each in names}
    stems = (name.removesuffix(end).lower() for end in ("", "Optional", "Out", "Ref"))
    return next((folded[stem] for stem in stems if stem in folded), "")


def column_of(kernel: "KernelSource", logged: Sequence[LoggedTensor]) -> int | None:
    """The first variant with these dtypes, and if possible with their formats."""
    variants = kernel.operator.variants if kernel.operator else ()
    unlike = {
        number: len(_other_formats(pairs))
        for number, variant in enumerate(variants)
        if (pairs := paired(kernel, variant.tensors, logged)) is not None
    }
    return min(unlike, key=unlike.__getitem__, default=None)


def _other_formats(pairs: Pairs) -> Pairs:
    """The runtime lets ND stand for any format that is not blocked."""
    plain = ("ND", "NCHW", "NHWC", "NCL", "NCDHW", "NDHWC", "HWCN", "DHWCN")
    return tuple(
        (port, tensor)
        for port, tensor in pairs
        if tensor.format not in ("", port.format)
        and not (port.format == "ND" and tensor.format in plain)
    )


def column_finding(
    kernel: "KernelSource", logged: Sequence[LoggedTensor]
) -> SourceFinding | None:
    """Whether the source has a binary for a call with these tensors."""
    if not (operator := kernel.operator) or not operator.variants:
        return None
    variants, what = operator.variants, f"{operator.name} on {kernel.soc.short_name}"
    path, op = operator.description, operator.op
    line = op.line if op and path.suffix != ".json" else None
    if (number := column_of(kernel, logged)) is not None:
        variant = variants[number]
        if other := _other_formats(paired(kernel, variant.tensors, logged) or ()):
            given = ", ".join(
                f"{p.name} as {t.format}, not {p.format}" for p, t in other
            )
            text = f"Variant {number} of {what} has these dtypes, but got {given}"
            return SourceFinding("no-format", text, path, line)
        text = f"Variant {number} of {what} takes these tensors ({variant.label})"
        if not variant.prebuilt:
            text += ", but its *_binary.json does not list it, so it has no binary"
            return SourceFinding("not-prebuilt", text, path, line)
        text += (
            ". So the installed package is not built from this source, or its "
            "binaries are for other values of an attribute"
        )
        return SourceFinding("column-exists", text, path, line)
    if pairs := paired(kernel, variants[0].tensors, logged, same_dtypes=False):
        text = f"No variant of {what} takes {_asked(pairs)}: that is in no column. "
        text += _listed([variant.tensors for variant in variants], pairs)
    else:
        text = f"No variant of {what} has these {len(logged)} tensors; "
        text += "the log may be of another version"
    return SourceFinding("no-column", text, path, line)


def dtype_finding(kernel: "KernelSource", logged: LoggedTensor) -> SourceFinding | None:
    """Whether a column has the one dtype that was refused."""
    if not (operator := kernel.operator) or not operator.variants:
        return None
    variants, what = operator.variants, f"{operator.name} on {kernel.soc.short_name}"
    path, op = operator.description, operator.op
    line = op.line if op and path.suffix != ".json" else None
    name = _port_name(logged.name, {port.name for port in variants[0].tensors})
    columns = [
        [dtype_name(port.dtype) for port in variant.tensors if name in ("", port.name)]
        for variant in variants
    ]
    number = next((n for n, c in enumerate(columns) if logged.dtype in c), None)
    if number is None:
        listed = _and([*dict.fromkeys(dtype for c in columns for dtype in c)])
        text = f"{logged.dtype} is in no column of {what}"
        text += f" for {name}" * bool(name) + f". It lists {listed} only"
        return SourceFinding("no-column", text, path, line)
    if not name:  # the API's name for it is no port's, so the column may be another's
        return None
    text = (
        f"Variant {number} of {what} takes {logged.dtype} for {name}. So the installed "
        "package is not built from this source, or its aclnn function lists fewer"
    )
    return SourceFinding("column-exists", text, path, line)


def _asked(pairs: Pairs) -> str:
    by_dtype: dict[str, dict[str, None]] = {}
    for port, tensor in pairs:
        by_dtype.setdefault(tensor.dtype, {})[port.name] = None
    return " with ".join(f"{d} for {_and([*names])}" for d, names in by_dtype.items())


def _listed(columns: Sequence[Sequence["Tensor"]], pairs: Pairs) -> str:
    """What the columns have for the ports that were given."""
    given = {port[:2]: tensor.dtype for port, tensor in pairs}
    rows = [
        {port[:2]: dtype_name(port.dtype) for port in column if port[:2] in given}
        for column in columns
    ]
    if all(len(set(row.values())) == 1 for row in rows):
        dtypes = dict.fromkeys(dtype for row in rows for dtype in row.values())
        return f"It lists {_and([*dtypes])} only"
    changes = (
        [
            f"{dtype} for {port[0]}"
            for port, dtype in row.items()
            if dtype != given[port]
        ]
        for row in rows
    )
    nearest = dict.fromkeys(map(_and, sorted(filter(None, changes), key=len)))
    return f"The nearest have {'; or '.join([*nearest][:_LISTED])}"


def _and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
