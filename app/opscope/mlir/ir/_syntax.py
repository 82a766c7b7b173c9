"""The grammar of types and attributes, as MLIR prints them with aliases inlined."""

import re
from collections.abc import Mapping
from typing import Any

from opscope.base import UnsupportedError
from opscope.mlir._lexer import IDENTIFIER
from opscope.mlir.ir._affine import AffineMap, read_map, read_set
from opscope.mlir.ir._attributes import (
    DenseElements,
    DialectAttribute,
    SymbolRef,
    float_from_bits,
)
from opscope.mlir.ir._scanner import Scanner
from opscope.mlir.ir._types import (
    DialectType,
    FunctionType,
    ScalarType,
    ShapedType,
    StridedLayout,
    Type,
)

_WORD = re.compile(IDENTIFIER)
_DIALECT_NAME = re.compile(r"[A-Za-z_][\w$.-]*")
_NUMBER = re.compile(r"0x[0-9A-Fa-f]+|-?\d+(\.\d*(?:[eE][+-]?\d+)?)?")
_SIZE = re.compile(r"\?|-?\d+")
_DIMENSIONS = re.compile(r"(?:(?:\d+|[?*]|\[\d+\])x)*")
_KEYWORD = re.compile(
    r"(true|false|unit)\b|(dense|dense_resource|array|affine_map|affine_set|strided)<"
    r"|(loc|sparse|distinct)(?=[(<\[])"
)
_MNEMONIC = re.compile(r"(\w+)\s*(?:<(.*)>|(.*))", re.DOTALL)
_SHAPED = ("tensor", "memref", "vector")
_TORCH_TENSORS = ("torch.vtensor", "torch.tensor")


class Syntax(Scanner):
    """`resources` holds the literal of each dense resource, by name."""

    def __init__(self, text: str, resources: Mapping[str, str]) -> None:
        super().__init__(text)
        self._resources = resources

    def type(self) -> Type:
        start = self.position
        if self.accept("("):
            inputs = self.items(self.type, ")")
            self.expect("->")
            results = self.items(self.type, ")") if self.accept("(") else (self.type(),)
            return FunctionType(self.since(start), inputs, results)
        if self.accept("!"):
            name = self.take(_DIALECT_NAME, "a type")
            if name in _TORCH_TENSORS:
                return self._torch_tensor(name, start)
            body = self.bracketed() if self.at("<") else ""
            return DialectType(self.since(start), name, body)
        name = self.take(_WORD, "a type")
        if name in _SHAPED:
            return self._shaped(name, start)
        if self.at("<"):
            self.bracketed()
        return ScalarType(self.since(start))

    def _shaped(self, kind: str, start: int) -> ShapedType:
        self.expect("<")
        sizes = self.take(_DIMENSIONS, "a shape").split("x")[:-1]
        shape = None if "*" in sizes else tuple(_size(s.strip("[]")) for s in sizes)
        element, layout, space = self.type(), None, None
        while self.accept(","):
            extra = self.attribute()
            if isinstance(extra, StridedLayout | AffineMap):
                layout = extra
            else:
                space = extra
        self.expect(">")
        return ShapedType(self.since(start), kind, shape, element, layout, space)

    def _torch_tensor(self, kind: str, start: int) -> ShapedType:
        shape, element, encoding = None, None, None
        if self.accept("<"):
            if not self.accept("*"):
                self.expect("[")
                shape = self.items(self._size, "]")
            self.expect(",")
            element = None if self.accept("unk") else self.type()
            encoding = self.attribute() if self.accept(",") else None
            self.expect(">")
        return ShapedType(self.since(start), kind, shape, element, None, encoding)

    def _size(self) -> int | None:
        return _size(self.take(_SIZE, "a size"))

    def dictionary(self) -> dict[str, Any]:
        self.expect("{")
        return dict(self.items(self._entry, "}"))

    def _entry(self) -> tuple[str, Any]:
        return self.name(), self.attribute() if self.accept("=") else True

    def attribute(self) -> Any:
        if number := self.match(_NUMBER):
            return _number(number, self.type() if self.accept(":") else None)
        if self.accept("["):
            return self.items(self.attribute, "]")
        if self.at("{"):
            return self.dictionary()
        if self.accept("@"):
            parts = [self.name()]
            while self.accept("::@"):
                parts.append(self.name())
            return SymbolRef(tuple(parts))
        value: Any
        if self.at('"'):
            value = self.string()
        elif self.accept("#"):
            value = self._dialect_attribute()
        elif not (keyword := self.match(_KEYWORD)):
            return self.type()
        elif keyword[1]:
            return keyword[1] != "false"
        elif keyword[2]:
            return self._builtin_attribute(keyword[2])
        else:
            value = DialectAttribute(keyword[3], self.bracketed())
            if keyword[3] == "distinct":
                self.bracketed()
        if self.accept(":"):
            self.type()
        return value

    def _dialect_attribute(self) -> DialectAttribute:
        name = self.take(_DIALECT_NAME, "an attribute")
        body = self.bracketed() if self.at("<") else ""
        # `#dialect<name body>` is the other spelling of `#dialect.name<body>`.
        if "." not in name and (inner := _MNEMONIC.fullmatch(body)):
            return DialectAttribute(f"{name}.{inner[1]}", inner[2] or inner[3] or "")
        return DialectAttribute(name, body)

    def _builtin_attribute(self, keyword: str) -> Any:
        if keyword in ("dense", "dense_resource"):
            return self._dense(keyword)
        if keyword == "array":
            element = self.type()
            self.accept(":")
            return self.items(lambda: self._array_element(element), ">")
        value: Any
        if keyword == "strided":
            self.expect("[")
            strides = self.items(self._size, "]")
            offset = self._size() if self.accept(", offset:") else 0
            value = StridedLayout(strides, offset)
        else:
            value = read_map(self) if keyword == "affine_map" else read_set(self)
        self.expect(">")
        return value

    def _array_element(self, element: Type) -> Any:
        number = self.match(_NUMBER)
        return _number(number, element) if number else self.attribute()

    def _dense(self, keyword: str) -> DenseElements:
        literal: str | None
        if keyword == "dense_resource":
            literal = self._resources.get(self.name())
        else:  # may be many megabytes long, so it is not tokenised here
            end = self.text.find("> : ", self.position)
            if end < 0:
                raise self.expected("the elements of a constant")
            literal, self.position = self.text[self.position : end], end
        self.expect(">")
        self.expect(":")
        shaped = self.type()
        if not isinstance(shaped, ShapedType):
            raise self.expected("a shaped type")
        return DenseElements(shaped, literal)


def _size(word: str) -> int | None:
    return None if word == "?" else int(word)


def _number(number: re.Match[str], of: Type | None) -> int | float:
    if number[1]:
        return float(number[0])
    if not number[0].startswith("0x"):
        return int(number[0])
    bits = int(number[0], 16)
    try:
        return float_from_bits(bits, (of or ScalarType("f64")).dtype)
    except (UnsupportedError, OverflowError):
        return float("nan")  # of a type such as f80, which no op here computes in
