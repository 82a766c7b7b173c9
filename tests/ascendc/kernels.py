"""Small kernels and built files for the tests."""

import json
import struct

from opscope.ascendc import inspect_kernel
from opscope.base import Settings, Task
from opscope.case import Case

FIELDS = (
    "ASCENDC_TPL_DTYPE_DECL(T, 10, 30), "
    "ASCENDC_TPL_UINT_DECL(TILE, 2, ASCENDC_TPL_UI_LIST, 256, 64, 128), "
    "ASCENDC_TPL_BOOL_DECL(FAST, 0, 1)"
)


def source(body="", head=""):
    """`head` starts on line 1, and `body` three lines below its last."""
    return (
        f'{head}\nextern "C" __global__ __aicore__ void demo(GM_ADDR x, GM_ADDR y, '
        f"GM_ADDR workspace, GM_ADDR tiling)\n{{\n{body}\n}}\n"
    )


def announce(*keys):
    return "".join(f"if (TILING_KEY_IS({key})) {{}}\n" for key in keys)


def template(fields, *groups):
    selected = ",\n".join(f"ASCENDC_TPL_ARGS_SEL({group})" for group in groups)
    return f"ASCENDC_TPL_ARGS_DECL(Demo, {fields});\nASCENDC_TPL_SEL({selected});"


def group(t="10", tile="64", fast="0", more=""):
    """A selection of `FIELDS`."""
    return (
        f"ASCENDC_TPL_DTYPE_SEL(T, {t}), "
        f"ASCENDC_TPL_UINT_SEL(TILE, ASCENDC_TPL_UI_LIST, {tile}), "
        f"ASCENDC_TPL_BOOL_SEL(FAST, {fast}){more and ', '}{more}"
    )


def digits(count):
    """A template of `count` fields with ten values each, all selected."""
    names, values = "ABCDEFGHIJKL"[:count], "ASCENDC_TPL_UI_RANGE, 1, 0, 9"
    return template(
        ", ".join(f"ASCENDC_TPL_UINT_DECL({name}, 4, {values})" for name in names),
        ", ".join(f"ASCENDC_TPL_UINT_SEL({name}, {values})" for name in names),
    )


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        (folder / name).write_bytes(data)
    return folder / next(iter(files))


def inspect(path, soc=None, settings=None, **options):
    first = options.pop("first_variant", False)
    case = Case(path).changed(soc=soc or "", **options)
    return inspect_kernel(
        case, first_variant=first, settings=settings or Settings(), task=Task()
    )


def values(report):
    return [key.value for key in report.keyset.keys]


def rules(report, severity):
    return [p.rule for p in report.keyset.problems if p.severity == severity]


def record(number, payload):
    return struct.pack("<HH", number, len(payload)) + payload


def argument(role, *words, pointer=1):
    words = (pointer << 16 | role, *words)
    return struct.pack(f">HH{len(words)}Q", 5, len(words), *words)


def elf(entries, machine=0x1029):
    """An object with a function and a metadata section for each item of `entries`."""
    strings, symbols = b"\0", bytes(24)
    for name in entries:
        symbols += struct.pack("<IBBHQQ", len(strings), 0x12, 0, 3, 0, 64)
        strings += name.encode() + b"\0"
    sections = [(".strtab", 3, strings), (".symtab", 2, symbols), (".text", 1, b"")]
    sections += [(f".ascend.meta.{name}", 7, data) for name, data in entries.items()]
    names = b"\0" + b"".join(f"{name}\0".encode() for name, _, _ in sections)
    sections.append(("", 3, names))
    body, table = b"", bytes(64)
    for name, kind, data in sections:
        link, size = (1, 24) if kind == 2 else (0, 0)
        fields = (names.index(f"{name}\0".encode()), kind, 0, 0, 64 + len(body))
        table += struct.pack("<IIQQQQIIQQ", *fields, len(data), link, 0, 1, size)
        body += data
    count = len(sections)
    fields = (2, machine, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, count + 1, count)
    header = b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields)
    return header + body + table


def product(name, keys, /, **fields):
    """The JSON and the object of a vector kernel, as files for `write`."""
    stem = name.rpartition("/")[2]
    described = {
        "kernelName": stem,
        "magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC",
        "coreType": "VectorCore",
        "kernelList": [{"kernelName": f"{stem}_{key}"} for key in keys],
        **fields,
    }
    meta = record(1, struct.pack("<I", 3)) + record(4, argument(2) + argument(7, 32))
    return {
        f"{name}.json": json.dumps(described),
        f"{name}.o": elf({f"{stem}_{key}": meta for key in keys}),
    }
