"""What a log states, and reading it from a pattern's groups."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_KEY_BITS = 64
# Names for one fact, since a regex cannot use a name in two of its alternatives.
_SYNONYMS = {
    "name_of_op": "op",
    "api": "call",
    "count": "block_dim",
    "blocks": "block_dim",
    "name": "port",
    "given": "dtype",
    "fault_text": "fault",
}
_NUMBERS = ("line", "core", "block", "block_dim", "device", "at")
_TEXTS = ("op", "call", "soc", "bits", "status", "file", "test", "library")
_HASH = r"_(?:[0-9a-f]{32}|[0-9a-f]{64})(?![0-9a-z])"
_MODE = r"_high_p(?:erformance|recision)"
_SYMBOL_KEY = re.compile(r"_(\d{1,20})(_mix_ai[cv]|_tilingkey)?$")
_OF_THE_RUNTIME = re.compile(r"(?i:acl)(?!nn)|rts?[A-Z]")
_OPERAND = re.compile(r"(\w+)\((DT_\w+), ?(\w+)\)")
_LAUNCH = re.compile(r"(aclnn[A-Za-z0-9]+)(?:_\d+)*(?:_([A-Z]\w*?)(?:_?Ai[cC]ore)?)?")


class LoggedTensor(NamedTuple):
    """`name` is ``input:N`` or ``output:N`` where the log only numbers it."""

    name: str = ""
    dtype: str = ""
    format: str = ""
    shape: tuple[int, ...] | None = None

    def __str__(self) -> str:
        shape = "" if self.shape is None else f"[{','.join(map(str, self.shape))}]"
        layout = self.format if self.format != "ND" else ""
        words = self.name.replace(":", " "), self.dtype + shape, layout
        return " ".join(filter(None, words))


class Facts(NamedTuple):
    """None is what the log does not state. Sizes are in bytes."""

    op: str | None = None
    call: str | None = None  # the API through which the failure came to light
    kernel: str | None = None
    key: int | None = None
    soc: str | None = None
    tensors: tuple[LoggedTensor, ...] | None = None
    is_whole_call: bool | None = None  # whether `tensors` are all that were given
    supported: tuple[str, ...] | None = None
    device: int | None = None
    unit: str | None = None  # "vector" or "cube"
    core: int | None = None
    block: int | None = None
    block_dim: int | None = None
    pc: int | None = None  # from the kernel's start
    bits: str | None = None
    fault: str | None = None
    status: str | None = None
    reason: str | None = None
    file: str | None = None
    line: int | None = None
    caller: tuple[str, int] | None = None  # the user's line that instantiates that one
    at: int | None = None  # the line within a Triton function
    test: str | None = None
    library: str | None = None
    scope: str | None = None
    required: int | None = None
    capacity: int | None = None

    def filled_from(self, other: "Facts") -> "Facts":
        pairs = zip(self, other, strict=True)
        return Facts._make(theirs if own is None else own for own, theirs in pairs)

    def named_by(self, other: "Facts") -> "Facts":
        """An operator's API says more than the runtime's function below it."""
        is_outer = (other.call or "").startswith("aclnn") and not self.own_call
        return self._replace(call=other.call) if is_outer else self

    @property
    def own_call(self) -> str | None:
        """The call, unless it is the runtime's and so belongs to no operator."""
        return None if _OF_THE_RUNTIME.match(self.call or "") else self.call

    def only(self, *names: str) -> "Facts":
        return Facts(**{name: getattr(self, name) for name in names})

    def contradicts(self, other: "Facts", *names: str) -> bool:
        pairs = ((getattr(self, name), getattr(other, name)) for name in names)
        stated = (pair for pair in pairs if None not in pair)
        return any(a != b and str(a).lower() != str(b).lower() for a, b in stated)


def facts_of(groups: Mapping[str, str | None]) -> Facts:
    found = {_SYNONYMS.get(k, k): v for k, v in groups.items() if v is not None}
    facts: dict[str, Any] = {n: int(found[n]) for n in _NUMBERS if n in found}
    facts |= {name: found[name] for name in _TEXTS if name in found}
    for name in ("fault", "reason"):
        facts[name] = found.get(name, "").strip().rstrip(".") or None
    if "key" in found:
        facts["key"] = key_value(found["key"])
    if unit := found.get("unit"):
        facts["unit"] = "vector" if unit.startswith("aiv") else "cube"
    if "pc_now" in found:
        # A 310P keeps flags above the 48 bits of its start address.
        now, start = (int(found[n], 16) % (1 << 48) for n in ("pc_now", "pc_start"))
        offset = now - start
        facts["pc"] = offset if offset >= 0 else None
    if "scope" in found:
        scope = found["scope"].upper()
        facts["scope"] = {"CBUF": "L1", "CA": "L0A", "CB": "L0B", "CC": "L0C"}.get(
            scope, scope
        )
        facts |= {n: int(found[n]) // 8 for n in ("required", "capacity")}
    if "supported" in found:
        facts["supported"] = tuple(map(_dtype, re.findall(r"\w+", found["supported"])))
    if tensors := tuple(_tensors(found)):
        whole = "signature" in found or "operands" in found or "format" in found
        facts |= {"tensors": tensors, "is_whole_call": whole}
    result = Facts(**facts)
    # The kernel's name may be that of a graph's node; its symbol is then the truth.
    for name in ("symbol", "kernel"):
        if found.get(name, "none") != "none":
            result = result.filled_from(kernel_facts(found[name].rstrip(".")))
    if result.op and result.op.islower():  # a node's name may have its capitals
        spelt = re.search(f"(?i){re.escape(result.op)}", found.get("kernel", ""))
        result = result._replace(op=spelt[0] if spelt else result.op)
    return result.filled_from(launch_facts(found.get("launch", "")))


def key_value(text: str) -> int:
    value = int(text, 16 if text[:2].lower() == "0x" else 10)
    return value + (1 << _KEY_BITS) if value < 0 else value


def kernel_facts(name: str) -> Facts:
    """A binary's kernel is ``Op_<hash or dtypes>[_<mode>]_<key>[_mix_aic]``."""
    if name.startswith("aclnn"):
        return launch_facts(name)._replace(kernel=name)
    if name.startswith("te_"):  # compiled on the fly: its numbers are no key
        return Facts(op=re.split(r"_[0-9a-f]{16}", name[3:])[0], kernel=name)
    hashed = re.split(_HASH, name)
    is_binary = len(hashed) > 1 or bool(re.search(_MODE, name))
    op = hashed[0] if len(hashed) > 1 else None
    if typed := re.match(r"([A-Z][A-Za-z0-9]*)(?:_|$)", name):
        op, is_binary = typed[1], True
    key = _SYMBOL_KEY.search(name) if is_binary else None
    return Facts(op=op, kernel=name, key=key and int(key[1]))


def launch_facts(name: str) -> Facts:
    """From ``aclnnApi_<count>_Op`` or ``Op``. A graph's node may be called anything."""
    if launch := _LAUNCH.fullmatch(name):
        return Facts(op=launch[2], call=launch[1])
    node = re.fullmatch(r"([A-Z][A-Za-z0-9]*)(?:_\d+)?", name)
    return Facts(op=node and node[1])


def _dtype(name: str) -> str:
    from opscope.tensors import find_dtype  # loads NumPy

    dtype = find_dtype(name)
    return dtype.name if dtype else name.removeprefix("DT_").lower()


def _tensors(found: Mapping[str, str]) -> Iterator[LoggedTensor]:
    if "signature" in found:
        # MODES|dtype/format/dtype/format/|ATTRIBUTES; a list's length may come between.
        words = found["signature"].split("|")[1].rstrip(".").split("/")
        words = [word for word in words if re.fullmatch(r"[A-Za-z]\w*", word)]
        for dtype, layout in zip(words[::2], [*words[1::2], ""], strict=False):
            yield LoggedTensor("", _dtype(dtype), layout)
    for name, dtype, layout in _OPERAND.findall(found.get("operands", "")):
        yield LoggedTensor(name, _dtype(dtype), layout)
    if "dtype" in found or ("shape" in found and "port" in found):
        sizes = re.findall(r"\d{1,18}", found.get("shape", ""))
        yield LoggedTensor(
            found.get("port", "").removeprefix("dtype"),
            _dtype(found["dtype"]) if "dtype" in found else "",
            found.get("format", ""),
            tuple(map(int, sizes)) if "shape" in found else None,
        )
