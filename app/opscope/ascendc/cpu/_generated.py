"""C++ that is written from Opscope's tables, so that each fact is declared once."""

import functools
from collections.abc import Iterator, Mapping

from opscope.ascendc._kernel_types import KERNEL_TYPES
from opscope.ascendc.tiling._layout import library_structs
from opscope.ascendc.tiling._members import StructLayout
from opscope.socs import DATA_TYPES, FORMATS, SOCS
from opscope.tensors import DTYPES

_TEMPLATE_WORDS = {"UI_RANGE": 0, "UI_LIST": 1, "UI_MIX": 2}


def defines(values: Mapping[str, object]) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in values.items())


def plain_structs(layout: StructLayout, known: set[str]) -> Iterator[str]:
    """The kernel's form of a struct, after those in it that are not yet `known`."""
    if layout.name in known:
        return
    known.add(layout.name)
    fields = []
    for member in layout.members:
        if isinstance(member.element, StructLayout):
            yield from plain_structs(member.element, known)
        count = "" if member.count is None else f"[{member.count}]"
        fields.append(f"  {member.type_name} {member.name}{count} = {{}};\n")
    yield f"struct alignas(8) {layout.name} {{\n{''.join(fields)}}};\n"


def _host_struct(layout: StructLayout) -> str:
    fields = (
        f"TILING_DATA_FIELD_DEF({m.type_name}, {m.name})\n" for m in layout.members
    )
    return f"BEGIN_TILING_DATA_DEF({layout.name})\n{''.join(fields)}}};\n"


def _listing(numbers: Mapping[str, int]) -> str:
    return " ".join(f"EACH(prefix, {name}, {n})" for name, n in numbers.items())


def _usable_sizes() -> dict[str, int]:
    soc = next(soc for soc in SOCS if soc.split and soc.system_workspace)
    kept = dict.fromkeys(("UB", "L1"), soc.reserved_bytes)
    return {name: size - kept.get(name, 0) for name, size in soc.memory.items()}


@functools.cache
def generated_headers() -> dict[str, str]:
    bits = (f"{{{d.cann}, {d.bits}}}" for d in DTYPES if d.cann in DATA_TYPES)
    enums = {
        "OPSCOPE_ENUMERATOR(prefix, name, number)": "prefix##name = number,",
        "OPSCOPE_DATA_TYPES(EACH, prefix)": _listing(DATA_TYPES),
        "OPSCOPE_FORMATS(EACH, prefix)": _listing(FORMATS),
        "OPSCOPE_DATA_TYPE_BITS": ", ".join(bits),
    }
    words = {f"{bits}_BW": bits for bits in (1, 2, 4, 8)} | _TEMPLATE_WORDS
    words |= {kind.short_name: kind.number for kind in KERNEL_TYPES}
    structs = library_structs().values()
    return {
        "enums.h": defines(enums),
        "kernel_enums.h": defines(DATA_TYPES | FORMATS),
        "template_constants.h": defines(
            {f"ASCENDC_TPL_{name}": number for name, number in words.items()}
        ),
        "kernel_sizes.h": "".join(
            f"constexpr uint32_t TOTAL_{name}_SIZE = {size};\n"
            for name, size in _usable_sizes().items()
        ),
        "host_structs.h": "".join(map(_host_struct, structs)),
        "kernel_structs.h": "".join(
            text for layout in structs for text in plain_structs(layout, set())
        ),
    }
