"""What is worth varying in an operator's call, besides its sizes."""

import json
from collections.abc import Collection, Iterator

from opscope.ascendc.cpu import Attribute, Definition, Host, dtype_columns
from opscope.case import Case
from opscope.socs import SOCS
from opscope.tensors import DType, dtype_named, names_a_tensor
from opscope.tools.sweep._request import names_in, specs_of
from opscope.tools.sweep._space import Option

_FLOATS = (0.0, -1.5, 2.5)
_EPSILON = 0.01  # a default below this guards a division, and must stay positive


def _coarsest(dtypes: dict[str, DType]) -> float:
    return max((d.epsilon for d in dtypes.values() if d.is_float), default=0.0)


def _dtype_options(case: Case, definition: Definition) -> Iterator[Option]:
    own = {name: dtype_named(spec.dtype) for name, spec in specs_of(case).items()}
    limits = {"rtol": case.criteria.rtol, "atol": case.criteria.atol}
    others = (column for column in dtype_columns(definition, own) if column != own)
    for column in (own, *others):
        # A tolerance that was chosen for one dtype cannot hold a coarser one.
        least = 4 * _coarsest(column) * (_coarsest(column) > _coarsest(own))
        yield Option(
            "/".join(dict.fromkeys(map(str, column.values()))),
            dtypes={name: dtype.name for name, dtype in column.items()},
            choices={n: max(v, least) for n, v in limits.items() if v is not None},
            drops_floats=any(own[n].is_float > column[n].is_float for n in own),
        )


def _other_values(attribute: Attribute) -> list[object]:
    """Other types are axes, modes and counts, of which few values are valid."""
    if attribute.default is None or attribute.type not in ("bool", "float"):
        return []
    if attribute.type == "bool":
        return [not attribute.default]
    default = float(attribute.default)
    return (
        [_EPSILON]
        if 0 < default < _EPSILON / 2
        else [v for v in _FLOATS if v != default]
    )


def _attribute_options(case: Case, attribute: Attribute) -> Iterator[Option]:
    """Only if the user has left it open, and every reference follows it."""
    name, options = attribute.name, case.golden_options
    is_followed = not options.golden_script and all(
        name in names_in(text) and not names_a_tensor(text)
        for text in options.expect.values()
    )
    yield Option("")
    if is_followed and name not in case.operator_options.attributes:
        for text in map(json.dumps, _other_values(attribute)):
            yield Option(f"{name}={text}", attributes={name: text})


def _core_options(case: Case, host: Host) -> Iterator[Option]:
    yield Option("")
    family = {host.source.soc.short_name, *host.definition.socs}
    kin = (
        s for s in SOCS if s.short_name in family and s.split == host.source.soc.split
    )
    counts = {
        soc.vector_cores for soc in kin if soc.system_workspace and soc.vector_cores
    }
    for cores in sorted(counts - {host.platform.cores}):
        if not case.operator_options.cores:
            yield Option(f"{cores} cores", choices={"cores": cores})


def operator_axes(
    case: Case, host: Host, lists: Collection[str]
) -> Iterator[tuple[Option, ...]]:
    """`lists` are the names of ranges, one of which may be the dtype already."""
    definition = host.definition
    is_chosen = any(spec.dtype in lists for spec in specs_of(case).values())
    if case.build_options.variant is None and not is_chosen:
        yield tuple(_dtype_options(case, definition))
    yield from (tuple(_attribute_options(case, a)) for a in definition.attributes)
    yield tuple(_core_options(case, host))
