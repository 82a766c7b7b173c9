"""One line of a log: what servers and CANN wrap around it, and the clues in it."""

import contextlib
import datetime
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from opscope.errorlog._facts import Facts, facts_of, launch_facts
from opscope.errorlog._table import MESSAGE, Pattern, table

MAX_LINE = 4000  # characters that are read of a line, around what was found in it
CODE = r"E[A-Z1-9]\d{4}"

_COLOUR = re.compile(r"(?:\x1b|\\u001[bB]|\\x1b|\\033|\^\[|#033)\[[0-9;]*[A-Za-z]")
_BREAK = re.compile(r"[\r\n]|(?:\\r)?\\n|#012|(?<=\d\])(?<!\[\d\]) {6,}(?=\S)")
_TIME = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_MOMENT = rf"\d{{4}}-\d\d-\d\d[T ]{_TIME}(?:Z|[+-][\d:]+)?"
_PREFIXES = re.compile(
    r"(?:\s*(?:"
    + "|".join(
        (
            rf"\[{_MOMENT}(?: \w+){{0,3}}\]",  # SGLang
            rf"{_MOMENT}(?: std\w+ [FP])?",  # CI systems, Kubernetes
            rf"\[{_TIME}\]",
            r"\([^()]{0,80}pid=\d+[^()]{0,60}\)",  # Ray, vLLM
            rf"[A-Z]{{4,8}} \d\d-\d\d {_TIME} \[?\S+:\d+\]",  # vLLM
            rf"\[[EWI]\d{{0,4}} (?:{_TIME} )?\S+:\d+\]",  # PyTorch
            r"\[(?:rank|default)\d+\]:|\[\d+,\d+\]<std\w+>:|\[pod/\S+\]",
            rf"[A-Z][a-z]{{2}} [ \d]\d {_TIME} \S+ [^\s:]+:",  # journald
            r"[\w.-]+ +\| |(?:worker-|[\d.]*\.)?\d+: |#\d+ [\d.]+ ",  # Docker, Slurm
            r"E {3}|> ",  # pytest, and a quotation
        )
    )
    + r"))*\s*"
)
_PROCESS = re.compile(
    r"pid=\d+|(?:rank|default|worker-)\d+|pod/\S+|,\d+\]<|\w\[\d+\]:|[\w.-]+(?= +\| )"
    r"|^\s*[\d.]+: "
)
_STAMP = r"\d{4}-\d\d-\d\d[- ]\d\d:\d\d:\d\d\.\d{3}\.?\d{3}"
_PLOG = re.compile(
    rf"\[(?P<level>[A-Z]{{4,9}})\] ?\w+\((?P<pid>-?\d+)[^)]{{0,80}}\):"
    rf"(?P<time>{_STAMP}) "
    r"(?:\[(?P<file>[^\]:]+):(?P<line>\d{1,9})\](?:\[[^\]]*\])*"
    r"(?:\d+ (?:(?!TilingKey:)[A-Z]\w+: ?"
    r"(?:ErrorNo: \S+ )?(?:\[[A-Z_]+\]\[[A-Z_]+\])?)?| [\w()]+\] )?)?"
)
_ATB = re.compile(
    rf"(?:\[(?P<time>{_STAMP})\] )?\[(?P<level>error|fatal|warn|info|debug)\] "
    r"(?:\[(?P<pid>\d+)\] )?\[(?P<file>\w+\.(?:cpp|h)):(?P<line>\d{1,9})\]"
)
_LABELS = re.compile(
    r"\s*(?:errno\[(?P<errno>\d+)\] ?)?(?:OpName:\[(?P<op>[^\]]*)\])?\s*"
)
_HEAD = re.compile(
    rf"\b(?P<code>{CODE})(?:\):|:|(?=\[PID| {{2}}))"
    rf"(?:\s*(?:(?P<pid>\[PID: ?\d+\])|(?P<time>{_STAMP})|\w*\({CODE}\):?))*\s*"
)
_TRAILER = re.compile(r"\[FUNC:[^\]]*\]\[FILE:([^\]]+)\]\[LINE:(\d{1,9})\]")
_GRAVE = ("ERROR", "FATAL", "CRITICAL", "EXCEPTION")
_WARNING = re.compile(r"\bWARN(?:ING)?\b|Warning: |\[W\d{0,4} |\[warn(?:ing)?\]")
_REPEATED = re.compile(r" \[repeated \d+x across cluster\].*|\[THREAD:\d+\]")


class Clue(NamedTuple):
    """`heads` an error stack; `time` is in seconds; `source` is where CANN said it."""

    pattern: Pattern
    facts: Facts
    text: str
    codes: tuple[str, ...] = ()
    heads: bool = False
    process: str = ""
    time: float | None = None
    source: Facts = Facts()
    log: int = 0
    line: int = 0
    offset: int = 0
    is_warning: bool = False


def plain(text: str) -> str:
    return _COLOUR.sub("", text).replace("\N{NO-BREAK SPACE}", " ")


def clues_in(line: str) -> Iterator[Clue]:
    """A line may hold several, and a JSON record or an escaped string many lines."""
    process = ""
    for part in _BREAK.split(plain(_unwrapped(line))):
        prefix = _PREFIXES.match(part[:400])
        start = prefix.end() if prefix else 0
        process = "".join(_PROCESS.findall(part, 0, start)) or process
        for text in _pieces(_REPEATED.sub("", part[start:]).rstrip()):
            yield from _clues(text, part[:start], process)


def is_cann_line(text: str) -> bool:
    return bool(_PLOG.search(text) or _ATB.search(text))


def _unwrapped(line: str) -> str:
    """The strings of a JSON record, as Docker, journald and log shippers write."""
    if (start := line.find('{"')) >= 0:
        with contextlib.suppress(ValueError, RecursionError):
            record, end = json.JSONDecoder().raw_decode(line, start)
            return "\n".join([line[:start], *_strings(record), line[end:]])
    return line


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _pieces(text: str) -> Iterator[str]:
    """A very long line in parts that end at a space, so that no number is cut."""
    while len(text) > MAX_LINE:
        end = max(text.rfind(" ", MAX_LINE // 2, MAX_LINE), MAX_LINE // 2)
        yield text[:end]
        text = text[end - MAX_LINE // 8 :]
    if text:
        yield text


def _seconds(stamp: str | None) -> float | None:
    with contextlib.suppress(ValueError):
        if stamp:
            clock = f"{stamp[:10]}T{stamp[11:19]}.{stamp[20:].replace('.', '')}Z"
            return datetime.datetime.fromisoformat(clock).timestamp()
    return None


def _clues(text: str, prefix: str, process: str) -> list[Clue]:
    # ATB's time stamp looks like a server's.
    header = _PLOG.search(text) or _ATB.search(whole := prefix + text)
    body, level, source, stamp = text, "", Facts(), None
    codes: list[str] = []
    if header:
        labels = _LABELS.match(header.string, header.end())
        assert labels
        body, level = header.string[labels.end() :], header["level"].upper()
        process, stamp = process or header["pid"] or "", header["time"]
        source = launch_facts(labels["op"] or "")._replace(
            file=header["file"], line=int(header["line"] or 0) or None
        )
        codes += filter(table().codes.__contains__, [labels["errno"]])
        text = text if header.re is _PLOG else whole[header.start() :]
    if trailer := _TRAILER.search(body):
        source = source._replace(file=trailer[1], line=int(trailer[2]))
        body = _TRAILER.sub(" ", body).rstrip()
    head = _HEAD.search(body)
    if head and not (head["pid"] or head["time"] or _is_known(head["code"], body)):
        head = None
    if head:
        codes.append(head["code"])
        stamp = stamp or head["time"]
    message = body[head.end() :] if head else body
    blank = Clue(
        MESSAGE, Facts(), text, (*codes,), False, process, _seconds(stamp), source
    )
    if level not in _GRAVE and _WARNING.search(prefix + text[:200]):
        blank = blank._replace(is_warning=True)

    clues = []
    is_calm = level in ("DEBUG", "INFO", "EVENT")
    for pattern in table().patterns_for(text):
        if is_calm and not pattern.quiet and pattern.role != "context":
            continue
        if found := pattern.compiled.search(body) or (
            head and pattern.compiled.search(message)
        ):
            groups = found.groupdict()
            own = (*codes, *filter(None, [groups.get("code")]))
            clues.append(
                blank._replace(pattern=pattern, facts=facts_of(groups), codes=own)
            )
    roles = {clue.pattern.role for clue in clues}
    is_error = bool(head or trailer or level in _GRAVE) and not is_calm
    says_more = head and head["code"] in table().codes and "9999" not in head["code"]
    is_new = not roles & {"cause", "detail", "echo"} or (
        says_more and "cause" not in roles
    )
    if head and not message and "9999" not in head["code"]:  # it is on the next line
        message = body[max(body.rfind(" ", 0, head.start()), 0) :].strip(": ")
    if is_error and is_new and message and not message.startswith("Inner Error"):
        clues.append(blank._replace(facts=facts_of({"reason": message})))
    # What introduces a failure comes before it.
    clues.sort(
        key=lambda c: (c.pattern.role != "lead", c.pattern.kind != "test-failed")
    )
    first = next((c for c in clues if c.pattern.role in ("cause", "message")), None)
    return [c._replace(heads=True) if head and c is first else c for c in clues]


def _is_known(code: str, body: str) -> bool:
    is_lettered = code[1].isalpha() and f"{code}: " in body
    is_titled = f"({code}):" in body
    return is_lettered or is_titled or code in table().codes or code.endswith("9999")
