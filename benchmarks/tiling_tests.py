"""The calls in an operator's own tiling tests, with the key that each expects.

The tests are C++ in two styles. One whose values come from a helper
cannot be read, and is left out.
"""

import ast
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opscope.ascendc.cpu import Definition
from opscope.cpp import read_source
from opscope.tensors import find_dtype

_RESERVED = 256  # of UB, which a test's figure includes
_OTHER_CHIP = re.compile(r'(?i)"(ascend(950|910_95|310p|910"|910a)|kirin|mc6)')
_TENSOR = re.compile(
    r"\{\s*(\{.*\}|\w+)\s*,\s*(?:ge::)?(DT_\w+)\s*,\s*[\w:]+\s*(,.*)?\}", re.S
)
_ATTRIBUTE = re.compile(r'"\w+",\s*[\w:]*CreateFrom(?:<([^(]*)>)?\s*\(([^()]*)\)')


@dataclass
class TilingTest:
    name: str
    key: int
    cores: int = 64
    ub_bytes: int = 262_144 - _RESERVED
    tensors: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    types: list[str] = field(default_factory=list)  # of those, as the test has them


def _value(text: str, body: str) -> Any:
    """Literals, arithmetic, and variables that the test sets to those."""

    def known(name: re.Match[str]) -> str:
        given = rf"\b{name[0]}\s*(?:\[\w*\])?\s*(?:=\s*|(?=\{{))(\{{[^;]*|[^;,]*)"
        found = re.search(given, body)
        return found[1] if found else name[0]

    text = text.strip().lstrip("&")
    for _ in range(0 if '"' in text else 3):
        text = re.sub(r"(?<![\w.])[A-Za-z_]\w*", known, text)
    text = re.sub(
        r"\d+(\s*\*\s*\d+)+", lambda m: str(math.prod(map(int, m[0].split("*")))), text
    )
    text = re.sub(
        r"(\d+)\s*/\s*([1-9]\d*)", lambda m: str(int(m[1]) // int(m[2])), text
    )
    text = re.sub(r"(?<=[\d.])([uUlL]+|[fF])\b", "", text.strip())
    text = text.replace("{", "[").replace("}", "]")
    return ast.literal_eval(re.sub(r"\b(true|false)\b", lambda m: m[0].title(), text))


def _type(cpp: str) -> str:
    words = {"bool": "bool", "float": "float", "str": "str", "int": "int"}
    element = next(name for word, name in words.items() if word in cpp)
    depth = cpp.count("vector")
    return "list" + "List" * (depth - 1) + element.title() if depth else element


def _spec(shapes: str, dtype: str, body: str, data: Any = None) -> str:
    pair = _value(shapes, body)
    values = "" if data is None else "=" + ",".join(map(str, data))
    if not (known := find_dtype(dtype)):
        raise ValueError(dtype)
    return f"{known}{list(pair[-1]) if pair else []}{values}"


def _split(text: str) -> list[str]:
    """At the commas outside brackets and braces."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "({") - (letter in ")}")
        if letter == "," and not depth:
            parts.append("")
        else:
            parts[-1] += letter
    return parts


def _items(braced: str) -> list[str]:
    if not (braced := braced.strip()).startswith("{"):
        raise ValueError(braced)
    return [item.strip() for item in _split(braced[1:-1]) if item.strip()]


def _arguments(body: str, start: str) -> list[str]:
    found = re.search(rf"{start}\s*\(", body)
    if not found:
        return []
    depth, at = 1, found.end()
    while depth:
        depth += {"(": 1, ")": -1}.get(body[at], 0)
        at += 1
    return [part.strip() for part in _split(body[found.end() : at - 1])]


def _name(test: TilingTest, ports: Any, specs: list[str | None], counts: Any) -> None:
    """Without `counts`, each port has one tensor, or a lone list has them all."""
    if not counts or sum(counts) != len(specs):
        spare = len(specs) - len(ports)
        lists = sum(port.dynamic for port in ports)
        counts = [1 + (spare // lists if p.dynamic and spare > 0 else 0) for p in ports]
    rest = iter(specs)
    for port, count in zip(ports, counts, strict=False):
        for number in range(count):
            name = port.name + str(number) * port.dynamic
            if spec := next(rest, None):
                test.tensors[name + ":out" * (name in test.tensors)] = spec


def _with_parameters(test: TilingTest, body: str, definition: Definition) -> None:
    _, inputs, outputs, *rest = _arguments(body, r"TilingContextPara\s+\w+")
    at = next(
        at for at, word in enumerate(rest) if word.startswith("&") or word == "nullptr"
    )
    counts = [_value(w, body) for w in rest[:at] if re.fullmatch(r"\{[\d\s,]+\}", w)]
    sides = (definition.inputs, inputs), (definition.outputs, outputs)
    for side, (ports, listed) in enumerate(sides):
        specs: list[str | None] = []
        for item in _items(listed):
            if not (found := _TENSOR.fullmatch(item)):
                raise ValueError(item)
            data = re.match(r",\s*true\s*,\s*&?(\w+)", found[3] or "")
            specs.append(
                _spec(found[1], found[2], body, data and _listed(data[1], body))
            )
        _name(test, ports, specs, counts[side] if side < len(counts) else None)
    # Some give the chip's figures as the compile info, which parsing would fill.
    if info := re.search(r"CompileInfo \w+ = \{(\d\d), (\d{6})\b", body):
        test.cores, test.ub_bytes = int(info[1]), int(info[2])
    elif numbers := [int(word) for word in rest[at + 1 :] if word.isdecimal()]:
        test.cores = numbers[0]
        test.ub_bytes = numbers[1] - _RESERVED if len(numbers) > 1 else test.ub_bytes


def _listed(name: str, body: str) -> list[Any]:
    values = _value(name, body)
    return values if isinstance(values, list) else [values]


def _with_faker(test: TilingTest, body: str, definition: Definition) -> None:
    if "ConstInput" in body:
        raise ValueError("it sets tensors' values")
    counts = _arguments(body, r"\.IrInstanceNum")
    for at, (side, ports) in enumerate(
        (("Input", definition.inputs), ("Output", definition.outputs))
    ):
        dtypes = dict(re.findall(rf"Node{side}Td\(\s*(\d+),\s*(?:ge::)?(\w+)", body))
        shapes = _items(_arguments(body, rf"\.{side}Shapes")[0])
        specs = [
            None if shape == "nullptr" else _spec(shape, dtypes[str(number)], body)
            for number, shape in enumerate(shapes)
        ]
        _name(
            test, ports, specs, _value(counts[at], body) if at < len(counts) else None
        )
    if figures := re.search(r'"UB_SIZE":\s*(\d+).*"CORE_NUM":\s*(\d+)', body, re.S):
        test.ub_bytes, test.cores = int(figures[1]) - _RESERVED, int(figures[2])


def _key(body: str) -> int | None:
    said = re.search(
        r"(?i)expect_?TilingKey\s*=\s*(\d+)|_EQ\(\s*[\w>()-]*tiling_?key(?:\(\))?,\s*(\d+)",
        body,
    )
    return int(said[1] or said[2]) if said and "GRAPH_FAILED" not in body else None


def tiling_tests(folder: Path, definition: Definition) -> Iterator[TilingTest | None]:
    """Of those for the 910B that expect a key; None for one that cannot be read."""
    for file in sorted(folder.glob("tests/ut/op_host/**/*tiling*.cpp")):
        if re.search("arch35|regbase|310p", str(file.relative_to(folder))):
            continue
        text = re.sub(r"//.*|/\*[\s\S]*?\*/", "", read_source(file))
        for name, body in re.findall(
            r"^TEST_F\(\w+,\s*(\w+)\)(.*?)^\}", text, re.S | re.M
        ):
            if (key := _key(body)) is None or _OTHER_CHIP.search(body):
                continue
            test = TilingTest(name, key)
            try:
                is_listed = "TilingContextPara" in body
                (_with_parameters if is_listed else _with_faker)(test, body, definition)
                # They are set by position, whatever the test calls them.
                given = _ATTRIBUTE.findall(body)
                for known, (kind, value) in zip(
                    definition.attributes, given, strict=False
                ):
                    test.attributes[known.name] = json.dumps(_value(value, body))
                    test.types.append(_type(kind or type(_value(value, body)).__name__))
            except (ValueError, SyntaxError, LookupError, TypeError, StopIteration):
                yield None
            else:
                yield test
