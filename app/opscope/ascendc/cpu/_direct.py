"""A file that launches its kernel with ``<<<>>>``: what it asks for, and the rest."""

import re

from opscope.cpp import descendants, node_text, parse

_LAUNCH = re.compile(r"<<<[^;]*?>>>")
_MARK = "opscope_launch"
_MAX_DEPTH, _MAX_LENGTH = 5, 10_000
_HOST_CODE = re.compile(
    rf"{_MARK}|\b(acl\w+|main)\s*\(|\baclFloat16\b|\b(at|torch|matmul_tiling|optiling|platform_ascendc)::"
)
_WRAPPERS = ("linkage_specification", "template_declaration")
_QUALIFIER = re.compile(
    r"\b__(?:global|aicore|vector|cube|gm|ubuf|kfc_workspace)__\b|\b__mix__\([^()\n]*\)"
    r"|(?<=\bif )ASCEND_IS_\w+"
)


def _resolved(words: str, before: str, indent: str) -> str:
    """With the constants and aliases in it replaced by their latest definitions."""

    def value(name: re.Match[str]) -> str:
        defined = (
            rf"^{indent}(?:static )?(?:const\w*|using)\b[^=;(]*\b{name[0]}\s*=([^;]*);"
        )
        found = re.findall(defined, before, re.MULTILINE)
        text = found[-1].strip() if found else name[0]
        return text if re.fullmatch(r"[\w:]+", text) else f"({text})"

    for _ in range(_MAX_DEPTH):
        words = re.sub(r"\b[A-Za-z_]\w*", value, words)[:_MAX_LENGTH]
    return " ".join(words.split())


def launches(text: str, name: str) -> list[tuple[str, int | None]]:
    """Each one's template arguments, and its blocks if they are a plain number."""
    pattern = rf"\b{re.escape(name)}\s*(<[^;]*?>)?\s*<<<\s*([^,>]*)"
    text = re.sub(r"//.*", "", text)
    found = []
    for launch in re.finditer(pattern, text):
        before = text[: launch.start()]
        blocks = _resolved(launch[2], before, r"[ \t]*").rstrip("uUlL")
        # Local constants go with the host code; the others are there to be compiled.
        arguments = _resolved(launch[1] or "", before, r"[ \t]+")
        found.append((arguments, int(blocks) if blocks.isdecimal() else None))
    return list(dict.fromkeys(found))


def without_qualifiers(text: str) -> str:
    """The parser knows none of Ascend C's; blanks keep the offsets."""
    return _QUALIFIER.sub(
        lambda found: ("(1)" * (found[0][0] == "A")).ljust(len(found[0])), text
    )


def without_host_code(text: str) -> str:
    """Opscope launches the kernel itself. Every line keeps its number."""
    text = _LAUNCH.sub(lambda found: f".{_MARK}" + "\n" * found[0].count("\n"), text)
    data = bytearray(text.encode())
    for function in descendants(parse(without_qualifiers(text))):
        if function.type == "function_definition" and _HOST_CODE.search(
            node_text(function)
        ):
            whole = function.parent
            node = whole if whole and whole.type in _WRAPPERS else function
            span = slice(node.start_byte, node.end_byte)
            data[span] = re.sub(
                rb"(?m)^(?![ \t]*#).+", lambda m: b" " * len(m[0]), data[span]
            )
    return data.decode()
