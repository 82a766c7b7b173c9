"""The tiling key in what someone pasted: a number, a kernel's name or log lines."""

import re
from typing import NamedTuple

from opscope.base import InputError
from opscope.errorlog._facts import Facts, LoggedTensor, kernel_facts, key_value
from opscope.errorlog._lines import clues_in, plain
from opscope.errorlog._table import KEY

_MAX_TEXT = 200_000
_KEY_BITS = 64
_SUFFIX = r"[uUlL]{0,3}"
_GROUPED = re.compile(r"[0-9]{1,3}(?:[,_'][0-9]{3})+")
_SYMBOL = re.compile(
    r"\b[A-Za-z]\w{0,200}?_(?:(?:[0-9a-f]{32}|high_p[a-z]+)\w{0,200}|\d+_mix_ai[cv]\b)"
)
_LAUNCHED = re.compile(
    r"(?!te_|aclnn)([A-Za-z]\w*)_(\d{1,20})(?:_mix_ai[cv]|_tilingkey)?"
)
# Only if no pattern knows the line. Other keys than tiling keys have an adjective.
_LOOSE = (
    re.compile(rf"^({KEY}){_SUFFIX}[\s,;]*$"),
    re.compile(
        rf"(?i)(?<!integral )(?<!simplified )(?<!cache )(?<!hash )"
        rf"\bkey(?:\s+is)?[^\w-]{{1,4}}({KEY})(?!/)"
    ),
)


class KeyLine(NamedTuple):
    """With no `key`, the line lists the `tensors` for which no binary was found."""

    key: int | None
    op: str | None = None
    tensors: tuple[LoggedTensor, ...] = ()


def read_key_line(text: str) -> KeyLine:
    text = plain(text[:_MAX_TEXT]).strip()
    if _GROUPED.fullmatch(text):
        text = re.sub("[,_']", "", text)
    clues = [clue for line in text.split("\n") for clue in clues_in(line)]
    stated = [clue.facts.filled_from(clue.source.only("op")) for clue in clues]
    keyed = [facts for facts in stated if facts.key is not None]
    for clue in clues:  # a line may name more than one
        if clue.pattern.role == "context" and clue.facts.key is not None:
            others = clue.pattern.compiled.finditer(clue.text)
            keyed += (Facts(key=key_value(m["key"])) for m in others if _is_said(m))
    # What failed counts for more than what ran before it.
    failed = [c for c in clues if c.pattern.role == "cause" and c.facts.key is not None]
    if wanted := {clue.facts.key for clue in failed}:
        keyed = [facts for facts in keyed if facts.key in wanted]
    if not keyed and (call := next((f for f in stated if f.is_whole_call), None)):
        return KeyLine(None, call.op or _op_of(stated), call.tensors or ())
    if not keyed:
        named = map(kernel_facts, _SYMBOL.findall(text))
        keyed = [facts for facts in named if facts.key is not None]
    if not keyed:  # a direct launch's kernel, whose name says no more
        names = [facts.kernel for facts in stated if facts.kernel]
        names = names or _SYMBOL.findall(text) or [text]
        launched = filter(None, map(_LAUNCHED.fullmatch, names))
        keyed = [Facts(op=name[1], key=int(name[2])) for name in launched]
    if not keyed and not any(clue.pattern.role == "cause" for clue in clues):
        numbers = next(filter(None, (form.findall(text) for form in _LOOSE)), [])
        keyed = [Facts(key=key_value(number)) for number in numbers]
    keys = sorted({facts.key for facts in keyed if facts.key is not None})
    if len(keys) > 1:
        listed = ", ".join(map(str, keys[:5]))
        raise InputError(f"this text names several keys ({listed}); give one")
    if not keys:
        raise InputError(
            f"no tiling key in {text[:60]!r}: give a decimal or 0x number, or a "
            "log line that labels one as the tiling key"
        )
    if keys[0] >> _KEY_BITS:
        raise InputError(f"{keys[0]} does not fit in a key's {_KEY_BITS} bits")
    return KeyLine(keys[0], _op_of(keyed))


def _is_said(match: re.Match[str]) -> bool:
    """Whether it is in the message, and is no function's name in a line's header."""
    return not re.search(r"(?:\[|\]\d+ )\w+$", match.string[: match.start()])


def _op_of(stated: list[Facts]) -> str | None:
    return next((facts.op for facts in stated if facts.op), None)
