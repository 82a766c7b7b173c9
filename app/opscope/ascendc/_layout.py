"""Where each member of a tiling struct lies, for both ways of defining one."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import tree_sitter
import tree_sitter_cpp

from opscope.ascendc._declarations import Declaration, Declarations, Scope
from opscope.ascendc._source import Place
from opscope.base import read_text, resource_path

_MAX_NESTING = 40
_HOST_ALIGNMENT = 8
_HOST_FIELD = re.compile(
    r"TILING_DATA_FIELD_DEF(_ARR|_STRUCT)?\s*\(([^;,]*,[^;]*?)\)\s*(?=;|TILING_|$)"
)
_QUALIFIERS = re.compile(r"\b(const|volatile|mutable|struct|typename|__gm__|std::)\s*")
_DIALECT = re.compile(r"\b(__aicore__|__gm__|__host_aicore__|__simt_\w+)\b|#pragma.*")


class Scalar(NamedTuple):
    size: int
    code: str  # as in `struct`; "B16" is bfloat16


_SCALARS = {
    name: scalar
    for scalar, names in {
        Scalar(1, "b"): "int8_t,signed char",
        Scalar(1, "B"): "uint8_t,unsigned char,char,bool",
        Scalar(2, "h"): "int16_t,short",
        Scalar(2, "H"): "uint16_t,unsigned short",
        Scalar(4, "i"): "int32_t,int",
        Scalar(4, "I"): "uint32_t,unsigned,unsigned int,uint",
        Scalar(8, "q"): "int64_t,long,long long,ssize_t,ptrdiff_t",
        Scalar(8, "Q"): "uint64_t,size_t,unsigned long,unsigned long long,uintptr_t",
        Scalar(2, "e"): "half,float16_t",
        Scalar(2, "B16"): "bfloat16_t",
        Scalar(4, "f"): "float",
        Scalar(8, "d"): "double",
    }.items()
    for name in names.split(",")
}


@dataclass(frozen=True)
class Member:
    """`offset` is None from the first member of unknown size on."""

    name: str
    type_name: str
    offset: int | None
    count: int | None  # None if it is not an array
    element: "Scalar | StructLayout | None"
    padding_before: int = 0

    @property
    def size(self) -> int | None:
        each = self.element.size if self.element else None
        return each if each is None or self.count is None else each * self.count


@dataclass(frozen=True)
class StructLayout:
    name: str
    style: str
    members: tuple[Member, ...]
    size: int | None
    alignment: int
    data_size: int  # without the padding at the end
    place: Place | None = None
    unknown: str = ""  # what stopped the layout
    plain: bool = True  # false lets a derived struct use the padding at the end

    @functools.cached_property
    def used_bytes(self) -> int:
        """Those that are not padding, here or in a nested struct."""
        return sum(
            m.element.used_bytes * (1 if m.count is None else m.count)
            if isinstance(m.element, StructLayout)
            else m.size or 0
            for m in self.members
        )

    @property
    def summary(self) -> str:
        if self.size is None:
            return f"{self.name} ({self.style}): size unknown, because {self.unknown}"
        padding = self.size - self.used_bytes
        padded = f", {padding} of them padding" if padding > 0 else ""
        return f"{self.name} ({self.style}): {self.size:,} bytes{padded}"


class _Builder:
    def __init__(self, pack: int | None, union: bool = False) -> None:
        self._union = union
        self.members: list[Member] = []
        self.end, self.alignment, self.unknown, self._pack = 0, 1, "", pack

    def add(
        self,
        name: str,
        type_name: str,
        element: Scalar | StructLayout | None,
        count: int | None = None,
        alignment: int = 1,
    ) -> None:
        if isinstance(element, StructLayout):
            self.unknown = self.unknown or element.unknown
        if not element or element.size is None:
            self.unknown = (
                self.unknown or f"the type {type_name} of {name} is not known"
            )
        if self.unknown or not element:
            self.members.append(Member(name, type_name, None, count, element))
            return
        natural = element.size if isinstance(element, Scalar) else element.alignment
        alignment = min(max(natural, alignment), self._pack or 1 << 30)
        start = 0 if self._union else self.end
        padding = -start % alignment
        member = Member(name, type_name, start + padding, count, element, padding)
        self.members.append(member)
        self.end = max(self.end, start + padding + (member.size or 0))
        self.alignment = max(self.alignment, alignment)

    def finish(
        self, name: str, style: str, place: Place | None, least: int, plain: bool = True
    ) -> StructLayout:
        alignment = max(self.alignment, least)
        size = None if self.unknown else self.end + -self.end % alignment
        if size == 0 and style == "C++ struct":
            size = alignment
        members, unknown = tuple(self.members), self.unknown
        return StructLayout(
            name, style, members, size, alignment, self.end, place, unknown, plain
        )


class Layouts:
    """Lays out the structs of `sources`; the first that has a name wins."""

    def __init__(self, sources: Sequence[Declarations]) -> None:
        self._sources = sources
        self._known: dict[tuple[str, Scope], Scalar | StructLayout | None] = {}
        self._depth = 0

    def struct(self, name: str) -> StructLayout | None:
        found = self._type(name, ())
        return found if isinstance(found, StructLayout) else None

    def _type(self, text: str, scope: Scope) -> Scalar | StructLayout | None:
        text = " ".join(_QUALIFIERS.sub("", text).split())
        if scalar := _SCALARS.get(text) or _SCALARS.get(_usual_spelling(text)):
            return scalar
        if (text, scope) not in self._known and self._depth < _MAX_NESTING:
            self._known[text, scope] = None  # ends a struct that contains itself
            self._depth += 1
            self._known[text, scope] = self._declared_type(text, scope)
            self._depth -= 1
        return self._known.get((text, scope))

    def _declared_type(self, text: str, scope: Scope) -> Scalar | StructLayout | None:
        name, _, arguments = (part.strip() for part in text.partition("<"))
        for source in self._sources:
            found = source.find(name, scope, "struct", "host struct", "alias", "enum")
            if not found:
                continue
            if found.kind == "alias":
                if target := self._type(source.expanded(found), found.scope):
                    return target
            elif found.kind == "enum":
                base = re.match(r"[^{:]*:([^{]*)", found.text)
                return self._type(base[1] if base else "int", found.scope)
            elif found.kind == "host struct":
                return self._host_struct(found, source)
            else:
                return self._cpp_struct(
                    text, arguments.removesuffix(">"), found, source
                )
        return _library_struct(name.split("::")[-1])

    def _host_struct(self, found: Declaration, source: Declarations) -> StructLayout:
        builder = _Builder(None)
        for match in _HOST_FIELD.finditer(source.expanded(found).strip()):
            type_name, *middle, name = map(str.strip, match[2].split(","))
            count = source.evaluate(",".join(middle), found.scope) if middle else None
            if middle and (count is None or count < 0):
                builder.unknown = (
                    builder.unknown or f"the length of {name} is not known"
                )
            alignment = _HOST_ALIGNMENT if match[1] == "_STRUCT" else 1
            element = self._type(type_name, found.scope)
            builder.add(name, type_name, element, count, alignment)
        place = source.place_of(found.offset)
        return builder.finish(
            found.name, "BEGIN_TILING_DATA_DEF", place, _HOST_ALIGNMENT
        )

    def _cpp_struct(
        self, name: str, arguments: str, found: Declaration, source: Declarations
    ) -> StructLayout:
        text = _instantiate(_DIALECT.sub("", source.expanded(found)), arguments)
        scope = (*found.scope, found.name)
        head, _, rest = text.partition("{")
        outside = head + rest.rpartition("}")[2]
        packed = re.search(r"\(\s*(__)?packed(__)?\s*[,)]", outside)
        pack = 1 if packed else source.packing_at(found.offset)
        builder = _Builder(pack, union=head.lstrip().startswith("union"))
        plain = not re.search(
            rf"\b(private|protected)\s*:|\b{found.name}\s*\([^;{{]*\)\s*[:{{]", rest
        )
        bases = re.split(r"(?<!:):(?!:)", head, maxsplit=1)[1:]
        for base in re.split(r",(?![^<]*>)", bases[0]) if bases else ():
            self._add_base(
                builder, re.sub(r"\b(public|private|protected)\b", "", base), scope
            )
            plain = False
        body = _parse(f"struct S {{{rest.rpartition('}')[0]}}};")
        for node in body.named_children if body else ():
            if node.type == "ERROR" or _text(node).startswith("virtual"):
                builder.unknown = builder.unknown or f"{_text(node)[:40]!r} is not data"
            elif node.type == "field_declaration":
                plain &= not self._add_fields(builder, node, source, scope)
        least = _explicit_alignment(outside, source, scope)
        place = source.place_of(found.offset)
        return builder.finish(name, "C++ struct", place, least, plain)

    def _add_base(self, builder: _Builder, name: str, scope: Scope) -> None:
        base = self._type(name := name.strip(), scope)
        if isinstance(base, StructLayout) and not base.members:
            return
        builder.add(name.split("::")[-1], name, base)
        if isinstance(base, StructLayout) and base.size and not base.plain:
            builder.end -= base.size - base.data_size

    def _add_fields(
        self,
        builder: _Builder,
        node: tree_sitter.Node,
        source: Declarations,
        scope: Scope,
    ) -> bool:
        """Returns whether the declaration makes its struct other than plain data."""
        kind = node.child_by_field_name("type")
        specifiers = {_text(child) for child in node.children}
        if not kind or specifiers & {"static", "friend", "typedef"}:
            return False
        named = (
            kind.child_by_field_name("name")
            if kind.child_by_field_name("body")
            else kind
        )
        type_name = _text(named) if named else "(unnamed)"
        declarators = list(map(_text, node.children_by_field_name("declarator")))
        if not named and not declarators and kind.type != "enum_specifier":
            builder.unknown = builder.unknown or "it has an unnamed struct or union"
        element = self._type(type_name, scope)
        alignment = _explicit_alignment(_text(node), source, scope)
        added = False
        for declarator in declarators:
            if "(" in declarator.partition("[")[0]:  # a method
                continue
            name = declarator.partition("[")[0].strip()
            count = None
            for size in re.findall(r"\[([^\]]*)\]", declarator):
                length = source.evaluate(size, scope)
                if length is None or length < 0:
                    builder.unknown = (
                        builder.unknown or f"the length of {name} is not known"
                    )
                count = (1 if count is None else count) * (length or 0)
            if not name.isidentifier() or any(
                child.type == "bitfield_clause" for child in node.children
            ):
                builder.unknown = (
                    builder.unknown or f"{name} is a pointer or a bit field"
                )
            builder.add(name, type_name, element, count, alignment)
            added = True
        inner_plain = not isinstance(element, StructLayout) or element.plain
        return added and bool(
            node.child_by_field_name("default_value") or not inner_plain
        )


def _usual_spelling(name: str) -> str:
    """C++ lets ``unsigned long`` also be ``long unsigned int``."""
    words = sorted(name.split(), key=lambda word: word != "unsigned")
    return " ".join(word for word in words if word not in ("int", "signed"))


def _text(node: tree_sitter.Node) -> str:
    return (node.text or b"").decode()


def _parse(struct: str) -> tree_sitter.Node | None:
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))
    root = parser.parse(struct.encode()).root_node
    return root.named_children[0].child_by_field_name("body") or root


def _instantiate(text: str, arguments: str) -> str:
    """Replace a class template's parameters by its arguments or their defaults."""
    head = re.match(
        r"\s*template\s*<(.*?)>\s*(?=struct|class\s+\w+\s*[:{]|union)", text, re.DOTALL
    )
    if not head:
        return text
    given = [argument for argument in arguments.split(",") if argument.strip()]
    text = text[head.end() :]
    for index, parameter in enumerate(head[1].split(",")):
        declared, _, default = parameter.partition("=")
        value = (given[index] if index < len(given) else default).strip()
        if value and (words := re.findall(r"\w+", declared)):
            text = re.sub(rf"\b{words[-1]}\b", value.replace("\\", ""), text)
    return text


def _explicit_alignment(text: str, source: Declarations, scope: Scope) -> int:
    requests = re.findall(r"\b(?:alignas|aligned)\s*\(([^()]*)\)", text)
    return max([1, *(source.evaluate(request, scope) or 1 for request in requests)])


@functools.cache
def _library_struct(name: str) -> StructLayout | None:
    table = tomllib.loads(read_text(resource_path("ascendc", "library_structs.toml")))
    if name not in table:
        return None
    builder = _Builder(None)
    type_name = ""
    for word in table[name].split():
        if word in _SCALARS:
            type_name = word
        else:
            builder.add(word, type_name, _SCALARS[type_name])
    return builder.finish(name, "CANN library", None, _HOST_ALIGNMENT)
