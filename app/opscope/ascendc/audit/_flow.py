"""Which keys a tiling function may set for one variant, found without running it.

Dtypes are known, and shapes are not. Both arms of an open condition are followed, so
each variable has a set of values. What is not understood makes a value unknown, and
never a guess.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tree_sitter import Node

from opscope import cpp
from opscope.ascendc.audit._flow_expressions import (
    FAILED,
    Frame,
    Instance,
    NotFollowed,
    Tensor,
    find_item,
    item_at,
)
from opscope.ascendc.audit._flow_statements import Statements
from opscope.ascendc.audit._host_code import HostCode, HostFunction
from opscope.ascendc.audit._possible import (
    HIDDEN,
    INPUT,
    Doubt,
    Fields,
    Marker,
    Origin,
    Possible,
    either,
    joined,
    only,
    unknown_from,
)
from opscope.base import Task
from opscope.opinfo import Op, enum_dtype
from opscope.socs import DATA_TYPES

_KEY = "the tiling key"
_MAX_DEPTH = 12
_PORT = re.compile(r"Get(Required|Optional|Dynamic)?(Input|Output)(Desc|Tensor)")
_CAST = re.compile(r"\w+_cast|u?int\d*(_t)?|size_t|DataType")
_HARMLESS = re.compile(
    r"min|max|abs|to_string|\w*(Ceil|Floor|Align|Div|Round)\w*|mem(set|cpy)\w*"
    r"|\w*ToS(erialS)?tring|Shape2String|EnsureNotScalar|PlatformAscendC"
)
_OF_THE_CHIP = re.compile(r"Soc|Arch|CompileInfo|Format|Deterministic|DataType")
_NAMES = {number: enum_dtype(name) for name, number in DATA_TYPES.items()}


class SetKey(NamedTuple):
    """`place` is None for the key 0 that stands where none is set."""

    key: int | Fields
    doubt: Doubt
    place: cpp.SourceLine | None


class Outcome(NamedTuple):
    """`is_whole` if no other key is possible. `read` has the dtypes that mattered."""

    keys: tuple[SetKey, ...] = ()
    is_whole: bool = False
    refusal: cpp.SourceLine | None = None  # if every call fails
    read: tuple[tuple[int, int | None], ...] = ()

    @property
    def says_nothing(self) -> bool:
        """Keys that are only among the guesses lead to no finding."""
        is_told = any(each.doubt <= Doubt.INPUT for each in self.keys)
        return not (self.refusal or self.is_whole or is_told)


def follow_tiling(
    host: HostCode,
    files: tuple[Path, ...],
    entry: HostFunction,
    op: Op,
    dtypes: Sequence[int | None],
    task: Task,
) -> Outcome:
    """`dtypes` has CANN's number for each of the op's ports."""
    flow = _Flow(host, files, entry, op, dtypes, task)
    try:
        status = flow.call(entry, [{Marker.CONTEXT: Origin()}], [])
    except (NotFollowed, RecursionError, cpp.Unevaluated):
        return Outcome()
    read = tuple((port, dtypes[port]) for port in sorted(flow.ports_read))
    if only(status) == FAILED:
        return Outcome(refusal=flow.refusal, read=read)
    keys = tuple(
        SetKey(key, doubt, site and site[0].place_of(site[1]))
        for key, (doubt, site) in flow.variables[_KEY].items()
        if isinstance(key, int)
        or (isinstance(key, Fields) and set(key.values) != {None})
    )
    return Outcome(keys, len(keys) == len(flow.variables[_KEY]), None, read)


class _Flow(Statements):
    def __init__(
        self,
        host: HostCode,
        files: tuple[Path, ...],
        entry: HostFunction,
        op: Op,
        dtypes: Sequence[int | None],
        task: Task,
    ) -> None:
        super().__init__(entry, task)
        self._host, self._files, self._op, self._dtypes = host, files, op, dtypes
        self.variables[_KEY] = {0: Origin()}
        self.ports_read: set[int] = set()

    def call(
        self, function: HostFunction, values: list[Possible], nodes: list[Node]
    ) -> Possible:
        """A caller is taken to pass a failure on, so only successes go further."""
        if not function.tree or len(self.frames) > _MAX_DEPTH:
            raise NotFollowed
        doubt, frame = self.doubt, Frame(function)
        self.frames.append(frame)
        shared = []
        for index, parameter in enumerate(cpp.parameters(function.tree)):
            if declarator := parameter.child_by_field_name("declarator"):
                slot = self.declare(declarator, (*values[index:], HIDDEN)[0])
                if re.search("[&*]", cpp.node_text(declarator)) and index < len(nodes):
                    shared.append((nodes[index], slot))
        self.run(cpp.child(function.tree, "body"))
        if self.is_reached:
            frame.returns.append((self.variables, HIDDEN, self.doubt))
        self.frames.pop()
        if not (ends := frame.returns or frame.failures):
            raise NotFollowed
        worst = max(end[2] for end in ends)
        self.variables = joined([end[0] for end in ends], worst)
        self.is_reached, self.doubt = True, doubt
        for node, slot in shared:
            self.assign(node, self.variables.get(slot, HIDDEN))
        for name in frame.names:
            self.variables.pop((len(self.frames) + 1, name), None)
        results = [end[1] for end in (*frame.returns, *frame.failures)]
        return either(results, max(worst, Doubt.HIDDEN) if frame.failures else worst)

    def _call_expression(self, node: Node) -> Possible:
        callee = cpp.child(node, "function")
        nodes = cpp.child(node, "arguments").named_children
        name = cpp.base_name(callee.child_by_field_name("field") or callee)
        owner = None
        if callee.type == "field_expression":
            target = cpp.child(callee, "argument")
            owner = None if target.type == "this" else self.evaluate(target)
        values = [self.evaluate(argument) for argument in nodes]
        found = self._built_in(name, owner, values, nodes, node)
        if found is not None:
            return found
        candidates = self._candidates(name, callee, owner, len(values))
        if len(candidates) == 1 and candidates[0].tree:
            return self.call(candidates[0], values, nodes)
        if any(d.kind == "class" for d in self.frames[-1].function.code.named(name)):
            has_context = any(only(value) is Marker.CONTEXT for value in values)
            return self.known(Instance(name, has_context), node)
        return self._unknown(name, owner, values, nodes, bool(candidates))

    def _built_in(
        self,
        name: str,
        owner: Possible | None,
        values: list[Possible],
        nodes: list[Node],
        node: Node,
    ) -> Possible | None:
        target = only(owner) if owner else None
        if name in ("GET_TPL_TILING_KEY", "ASCENDC_TPL_SEL_PARAM"):
            key = self.compute(_fields, node, *values[name[0] == "A" :])
            if name[0] == "A":
                self.variables[_KEY] = key
            return key
        if target is Marker.CONTEXT and name.startswith(("Get", "Set")):
            return self._ask_context(name, values, node)
        if isinstance(target, Tensor):
            if name == "GetDataType" and target.dtype is not None:
                self.ports_read.add(target.port)
                return self.known(target.dtype, node)
            return HIDDEN if _OF_THE_CHIP.search(name) else INPUT
        if owner and type(target) is tuple:
            method = _TABLE_METHODS.get(name)
            return self.compute(method, node, owner, *values) if method else None
        if owner and name.startswith("set_") and len(values) == 1:
            self.set_member(_member_path(node, name), values[0])
            return HIDDEN
        if owner and name.startswith("get_"):
            return self.member(_member_path(node, name)) or HIDDEN
        if owner is None and len(values) == 1 and _CAST.fullmatch(name):
            return values[0]
        if name == "GetSizeByDataType" and len(values) == 1:
            return self.compute(_size_of, node, values[0])
        if name == "GetDataTypeLength" and len(values) == 2:
            self.assign(nodes[1], self.compute(_size_of, node, values[0]))
            return HIDDEN
        return None

    def _ask_context(self, name: str, values: list[Possible], node: Node) -> Possible:
        if name == "SetTilingKey" and values:
            self.variables[_KEY] = values[0]
        if name in ("GetTilingKey", "SetTilingKey"):
            return self.variables[_KEY] if name[0] == "G" else self.known(0, node)
        if not (asked := _PORT.fullmatch(name)) or not values:
            return HIDDEN if _OF_THE_CHIP.search(name) else INPUT
        side = self._op.inputs if asked[2] == "Input" else self._op.outputs
        if not isinstance(index := only(values[0]), int) or not 0 <= index < len(side):
            return HIDDEN
        # A plain index counts tensors, of which a port may have none or many.
        is_exact = asked[1] or all(p.param_type == "required" for p in side[:index])
        port = index + (0 if asked[2] == "Input" else len(self._op.inputs))
        dtype = self._dtypes[port] if is_exact else None
        return self.known(
            Tensor(port, dtype, side[index].param_type != "optional"), node
        )

    def _candidates(
        self, name: str, callee: Node, owner: Possible | None, count: int
    ) -> list[HostFunction]:
        caller = self.frames[-1].function
        target = only(owner) if owner else None
        if target is Marker.INPUT or not name.isidentifier():
            return []
        found = self._host.functions(name, caller.code, self._files)
        scope = cpp.node_text(callee).partition("<")[0].split("::")[-2:-1]
        if owner is None:
            kinds = [*scope, caller.definition.owner, ""]
        else:
            kinds = [target.kind] if isinstance(target, Instance) else []
        for kind in kinds:
            if own := [f for f in found if f.definition.owner == kind]:
                fitting = [f for f in own if _takes(f.definition.parameters, count)]
                # A derived class may put its own in this one's place.
                is_virtual = (
                    kind and owner is None and not scope and len(found) > len(own)
                )
                return found if is_virtual else fitting or own * 2
        return found * 2

    def _unknown(
        self,
        name: str,
        owner: Possible | None,
        values: list[Possible],
        nodes: list[Node],
        is_own: bool,
    ) -> Possible:
        """Forget whatever a call that is not followed could have changed."""
        target = only(owner) if owner else None
        if target is Marker.INPUT:
            result = HIDDEN if _OF_THE_CHIP.search(name) else INPUT
        elif owner is None and _HARMLESS.fullmatch(name) and not is_own:
            return unknown_from(values)
        else:
            result = HIDDEN
        reaches = [only(value) for value in values] + [target]
        has_context = any(
            item is Marker.CONTEXT or (isinstance(item, Instance) and item.has_context)
            for item in reaches
        )
        in_class = owner is None and self.frames[-1].function.definition.owner
        may_tile = re.search("Tiling|Key", name) and (
            in_class or target is Marker.HIDDEN
        )
        only_reads = re.match("Is|Check|Get(?!.*Key)|Save", name)
        if is_own or ((has_context or may_tile) and not only_reads):
            self.variables[_KEY] = HIDDEN
        if is_own or (in_class and may_tile):
            members = [slot for slot in self.variables if isinstance(slot, str)]
            self.variables |= dict.fromkeys(members, HIDDEN)
        for node, item in zip(nodes, reaches, strict=False):
            stays = item is Marker.CONTEXT or isinstance(item, Tensor | Instance)
            if (
                not stays
                and not name.startswith("Set")
                and self.slot(node) in self.variables
            ):
                self.assign(node, result)
        if type(target) is tuple:
            raise NotFollowed
        return result


def _member_path(call: Node, accessor: str) -> str:
    """A tiling struct's ``data.set_key(...)`` writes ``data.key``."""
    callee = cpp.node_text(cpp.child(call, "function")).replace("->", ".")
    return "".join(callee.split()).removesuffix(accessor) + accessor[4:]


def _takes(parameters: str, count: int) -> bool:
    listed = [part for part in cpp.split_list(parameters) if part != "void"]
    return sum("=" not in part for part in listed) <= count <= len(listed)


def _fields(*values: Any) -> Fields:
    return Fields(tuple(value if isinstance(value, int) else None for value in values))


def _size_of(dtype: Any) -> int:
    name = _NAMES[dtype]
    bits = {"bool": "8", "double": "64"}.get(name) or re.findall(r"\d+", name)[0]
    if int(bits) < 8:
        raise ValueError
    return int(bits) // 8


def _found(table: Any, key: Any) -> Any:
    item = find_item(table, key)
    return (item,) if isinstance(item, int) else item


_TABLE_METHODS: dict[str, Callable[..., Any]] = {
    "at": item_at,
    "find": _found,
    "count": lambda table, key: int(find_item(table, key) is not Marker.END),
    **dict.fromkeys(("end", "cend"), lambda table: Marker.END),
    **dict.fromkeys(("begin", "cbegin"), lambda table: Marker.HIDDEN),
    "size": len,
}
