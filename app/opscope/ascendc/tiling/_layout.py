"""Where each member of a tiling struct lies, for both ways of defining one."""

import functools
import re
import tomllib
from collections.abc import Sequence

from tree_sitter import Node

from opscope.ascendc.tiling._members import (
    CPP_STRUCT,
    SCALARS,
    LayoutBuilder,
    Scalar,
    StructLayout,
)
from opscope.base import read_text, resource_path
from opscope.cpp import (
    UNKNOWN,
    Declaration,
    Outline,
    Scope,
    TemplateArguments,
    node_text,
    parameters_of,
    parse,
    split_list,
    substitute,
)

_MAX_NESTING = 40
# A template can ask for ever more instances of itself, with ever longer names.
_MAX_TYPES = 10_000
_MAX_NAME = 2_000
_HOST_ALIGNMENT = 8
_HOST_FIELD = re.compile(
    r"TILING_DATA_FIELD_DEF(_ARR|_STRUCT)?\s*\(([^;,]*,[^;]*?)\)\s*(?=;|TILING_|$)"
)
_QUALIFIERS = re.compile(r"\b(const|volatile|mutable|struct|typename|__gm__|std::)\s*")
_ALIGNMENT = re.compile(r"\b(?:alignas|aligned)\s*\(((?:[^()]|\([^()]*\))*)\)")
_SIZE_OF = re.compile(r"\b(sizeof|alignof)\s*\(([^()]*)\)")
# The parser wants a name for every bit field, and no default value.
_UNNAMED = "__unnamed"
_UNNAMED_BITS = re.compile(
    r"(,|\b(?:u?int\d+_t|int|char|short|long|unsigned|bool))\s*:(?!:)"
)
_BITS_DEFAULT = re.compile(r"(\b\w+\s+\w+\s*:\s*\d+)\s*(?:=\s*\w+|\{\w*\})(?=\s*;)")
_DIALECT = re.compile(r"\b(__aicore__|__gm__|__host_aicore__|__simt_\w+)\b|#pragma.*")


class Layouts:
    """Lays out the structs of `sources`; the first that has a name wins."""

    def __init__(self, sources: Sequence[Outline]) -> None:
        self._sources = sources
        self._known: dict[tuple[str, Scope, str], Scalar | StructLayout | None] = {}
        # Of the class templates that are being laid out, by the scope of their members.
        self._arguments: dict[Scope, TemplateArguments] = {}
        self._depth = 0

    def struct(self, name: str) -> StructLayout | None:
        found = self._type(name, ())
        return found if isinstance(found, StructLayout) else None

    def _type(self, text: str, scope: Scope) -> Scalar | StructLayout | None:
        text = " ".join(_QUALIFIERS.sub("", text).split())
        if scalar := SCALARS.get(text) or SCALARS.get(_usual_spelling(text)):
            return scalar
        key = text, scope, repr(self._arguments_in(scope))
        within_limits = self._depth < _MAX_NESTING and len(self._known) < _MAX_TYPES
        if key not in self._known and within_limits and len(text) < _MAX_NAME:
            self._known[key] = None  # ends a struct that contains itself
            self._depth += 1
            self._known[key] = self._declared_type(text, scope)
            self._depth -= 1
        return self._known.get(key)

    def _arguments_in(self, scope: Scope) -> TemplateArguments:
        around = (self._arguments.get(scope[: n + 1], {}) for n in range(len(scope)))
        return {name: text for found in around for name, text in found.items()}

    def _number(self, text: str, source: Outline, scope: Scope) -> int | None:
        return source.evaluate(text, scope, self._with_sizes)

    def _with_sizes(self, text: str, scope: Scope) -> str:
        def measure(match: re.Match[str]) -> str:
            found = self._type(match[2], scope)
            if isinstance(found, StructLayout) and found.size and match[1] == "alignof":
                return str(found.alignment)
            return str(found.size) if found and found.size else UNKNOWN

        return _SIZE_OF.sub(measure, substitute(text, self._arguments_in(scope)))

    def _declared_type(self, text: str, scope: Scope) -> Scalar | StructLayout | None:
        name, _, arguments = (part.strip() for part in text.partition("<"))
        if UNKNOWN in name or (arguments and not arguments.endswith(">")):
            return None
        for source in self._sources:
            found = source.find(name, scope, "struct", "host struct", "alias", "enum")
            if not found:
                continue
            if found.kind == "alias":
                meant = substitute(
                    source.expanded(found), self._arguments_in(found.scope)
                )
                if not arguments and (target := self._type(meant, found.scope)):
                    return target
            elif found.kind == "enum":
                base = re.match(r"[^{:]*:([^{]*)", found.text)
                signed = re.search(r"-|\b(class|struct)\b", found.text)
                usual = "int" if signed else "unsigned"
                return self._type(base[1] if base else usual, found.scope)
            elif found.kind == "host struct":
                return self._host_struct(found, source)
            else:
                given = split_list(arguments.removesuffix(">"))
                return self._instance(text, given, scope, found, source)
        return library_structs().get(name.split("::")[-1])

    def _host_struct(self, found: Declaration, source: Outline) -> StructLayout:
        builder = LayoutBuilder(None)
        for match in _HOST_FIELD.finditer(source.expanded(found).strip()):
            type_name, *middle, name = map(str.strip, match[2].split(","))
            count = (
                self._number(",".join(middle), source, found.scope) if middle else None
            )
            if middle and (count is None or count < 0):
                builder.stop(f"the length of {name} is not known")
            alignment = _HOST_ALIGNMENT if match[1] == "_STRUCT" else 1
            element = self._type(type_name, found.scope)
            builder.add(name, type_name, element, count, alignment)
        place = source.place_of(found.offset)
        return builder.finish(
            found.name, "BEGIN_TILING_DATA_DEF", place, _HOST_ALIGNMENT
        )

    def _instance(
        self,
        name: str,
        given: list[str],
        user: Scope,
        found: Declaration,
        source: Outline,
    ) -> StructLayout:
        """`given` are the template arguments, as written in the scope `user`."""
        parameters, text = parameters_of(_DIALECT.sub("", source.expanded(found)))
        arguments: TemplateArguments = {}
        for index, (parameter, is_type, default) in enumerate(parameters):
            written, scope = (
                (given[index], user)
                if index < len(given)
                else (substitute(default, arguments), found.scope)
            )
            if not is_type:
                value = self._number(written, source, scope)
                arguments[parameter] = (
                    UNKNOWN + parameter if value is None else str(value)
                )
            elif meant := source.find(written, scope, "struct", "alias", "enum"):
                arguments[parameter] = "::".join([*meant.scope, meant.name])
            else:
                arguments[parameter] = written or UNKNOWN + parameter
        before, scope = self._arguments, (*found.scope, found.name)
        self._arguments = {**before, scope: arguments}
        text = substitute(text, self._arguments_in(scope))
        layout = self._cpp_struct(name, text, found, source, bool(parameters))
        self._arguments = before
        return layout

    def _cpp_struct(
        self, name: str, text: str, found: Declaration, source: Outline, generic: bool
    ) -> StructLayout:
        scope = (*found.scope, found.name)
        head, _, rest = text.partition("{")
        outside = head + rest.rpartition("}")[2]
        packed = re.search(r"\(\s*(__)?packed(__)?\s*[,)]", outside)
        pack = 1 if packed else source.packing_at(found.offset)
        builder = LayoutBuilder(pack, union=head.lstrip().startswith("union"))
        if generic and source.is_specialised(found.name):
            builder.stop(f"the template {found.name} has specialisations")
        plain = not re.search(
            rf"\b(private|protected)\s*:|\b{found.name}\s*\([^;{{]*\)\s*[:{{]", rest
        )
        bases = re.split(r"(?<!:):(?!:)", head, maxsplit=1)[1:]
        for base in split_list(bases[0]) if bases else ():
            self._add_base(
                builder, re.sub(r"\b(public|private|protected)\b", "", base), scope
            )
            plain = False
        fields = _UNNAMED_BITS.sub(rf"\1 {_UNNAMED}:", rest.rpartition("}")[0])
        fields, defaults = _BITS_DEFAULT.subn(r"\1", fields)
        plain &= not defaults
        root = parse(f"struct S {{{fields}}};")
        body = root.named_children[0].child_by_field_name("body") or root
        for node in body.named_children:
            cut_short = node.has_error and re.match(
                r"\w+\s[\w\s,]*\w\s*:(?!:)", node_text(node)
            )
            if (
                node.type == "ERROR"
                or cut_short
                or node_text(node).startswith("virtual")
            ):
                builder.stop(f"{node_text(node)[:40]!r} is not data")
            elif node.type == "field_declaration":
                plain &= not self._add_fields(builder, node, source, scope)
        least = self._explicit_alignment(builder, outside, source, scope)
        place = source.place_of(found.offset)
        return builder.finish(name, CPP_STRUCT, place, least, plain)

    def _add_base(self, builder: LayoutBuilder, name: str, scope: Scope) -> None:
        base = self._type(name := name.strip(), scope)
        if isinstance(base, StructLayout) and not base.members:
            return
        builder.add(name.split("::")[-1], name, base)
        if isinstance(base, StructLayout) and base.size and not base.plain:
            builder.end -= base.size - base.data_size

    def _add_fields(
        self, builder: LayoutBuilder, node: Node, source: Outline, scope: Scope
    ) -> bool:
        """Returns whether the declaration makes its struct other than plain data."""
        kind = node.child_by_field_name("type")
        specifiers = {node_text(child) for child in node.children}
        if not kind or specifiers & {"static", "friend", "typedef"}:
            return False
        named = (
            kind.child_by_field_name("name")
            if kind.child_by_field_name("body")
            else kind
        )
        type_name = node_text(named) if named else "(unnamed)"
        declarators = node.children_by_field_name("declarator")
        if not named and not declarators and kind.type != "enum_specifier":
            builder.stop("it has an unnamed struct or union")
        element = self._type(type_name, scope)
        alignment = self._explicit_alignment(builder, node_text(node), source, scope)
        added = False
        for part in declarators:
            declarator = node_text(part)
            name = declarator.partition("[")[0].strip()
            if "(" in name and not re.match(r"[*&\s]*\(", name):  # a method
                continue
            count = None
            for size in re.findall(r"\[([^\]]*)\]", declarator):
                length = self._number(size, source, scope)
                if length is None or length < 0:
                    builder.stop(f"the length of {name} is not known")
                count = (1 if count is None else count) * (length or 0)
            if not name.isidentifier() and name:
                builder.stop(f"{name} is a pointer")
            clause = part.next_sibling
            if clause and clause.type == "bitfield_clause":
                width = self._number(node_text(clause)[1:], source, scope)
                name = name.removeprefix(_UNNAMED)
                if (
                    width is None
                    or not isinstance(element, Scalar)
                    or alignment > 1
                    or not bool(name) <= width <= 8 * element.size
                ):
                    builder.stop(
                        f"the bit field {name or 'without a name'} is not understood"
                    )
                elif not builder.unknown:
                    builder.add_bits(name, type_name, element, width)
                    added = True
                    continue
            builder.add(name, type_name, element, count, alignment)
            added = True
        inner_plain = not isinstance(element, StructLayout) or element.plain
        return added and bool(
            node.child_by_field_name("default_value") or not inner_plain
        )

    def _explicit_alignment(
        self, builder: LayoutBuilder, text: str, source: Outline, scope: Scope
    ) -> int:
        alignment = 1
        for request in _ALIGNMENT.findall(text):
            value = self._number(request, source, scope)
            if value is None:  # it may name a type
                value = self._number(f"alignof({request})", source, scope)
            if value is None:
                builder.stop(f"the alignment {request} is not known")
            alignment = max(alignment, value or 1)
        return alignment


def _usual_spelling(name: str) -> str:
    """C++ lets ``unsigned long`` also be ``long unsigned int``."""
    words = sorted(name.split(), key=lambda word: word != "unsigned")
    return " ".join(word for word in words if word not in ("int", "signed"))


@functools.cache
def library_structs() -> dict[str, StructLayout]:
    table = tomllib.loads(read_text(resource_path("ascendc", "library_structs.toml")))
    return {name: _library_struct(name, words) for name, words in table.items()}


def _library_struct(name: str, words: str) -> StructLayout:
    builder = LayoutBuilder(None)
    type_name = ""
    for word in words.split():
        if word in SCALARS:
            type_name = word
        else:
            builder.add(word, type_name, SCALARS[type_name])
    return builder.finish(name, "CANN library", None, _HOST_ALIGNMENT)
