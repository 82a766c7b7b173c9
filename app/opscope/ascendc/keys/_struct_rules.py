"""Which registered tiling struct each key gets."""

import re
from collections.abc import Sequence

from opscope.ascendc.keys._markers import StructMacro
from opscope.base import Problem
from opscope.cpp import Evaluate, ExpressionError, SourceLine, compile_expression

_KEY = "TILING_KEY_VAR"
_ONE_KEY = re.compile(rf"[\s(]*{_KEY}\s*==\s*([1-9][0-9]{{0,19}}|0)[uUlL]*[\s)]*")


class StructRules:
    def __init__(self, macros: Sequence[StructMacro], templated: bool) -> None:
        """Template keys ignore the conditions, even malformed ones."""
        self.default: str | None = None
        self.problems: list[Problem] = []
        # Most conditions name one key, and a kernel can have thousands of them.
        self._by_key: dict[int, list[StructMacro]] = {}
        self._conditions: list[tuple[Evaluate, StructMacro]] = []
        for macro in dict.fromkeys(macros):
            if templated and macro.condition is not None:
                continue
            if macro.crowded_by:
                self._crowded(macro, macro.crowded_by)
            else:
                self._read(macro)
        if macros and not self.default:
            self.need_default(macros[0].name, macros[0].place)

    def need_default(self, name: str, place: SourceLine) -> None:
        self._reject(
            place, f"{name} is registered, so REGISTER_TILING_DEFAULT is needed"
        )

    def _reject(self, place: SourceLine, message: str) -> None:
        self.problems.append(place.problem("error", "tiling-struct", message))

    def _crowded(self, macro: StructMacro, read: StructMacro) -> None:
        why = "it reads one struct from each line, and a macro's expansion is one line"
        if read.condition is not None:  # it takes both conditions as a single text
            self._reject(macro.place, f"CANN fails on {macro.name} here: {why}")
        elif macro.name != read.name:
            message = f"CANN ignores {macro.name} here: {why}"
            self.problems.append(
                macro.place.problem("warning", "struct-ignored", message)
            )

    def _read(self, macro: StructMacro) -> None:
        if "," in macro.name:
            message = f"CANN cannot read the name {macro.name}; register an alias of it"
            self._reject(macro.place, message)
        if macro.condition is None:
            if self.default not in (None, macro.name):
                message = f"{macro.name} is a second default, after {self.default}"
                self._reject(macro.place, message)
            self.default = self.default or macro.name
            return
        if not macro.condition.startswith('"'):
            self._reject(macro.place, f"the condition for {macro.name} needs quotes")
            return
        text = macro.condition.replace('"', "")
        if match := _ONE_KEY.fullmatch(text):
            self._by_key.setdefault(int(match[1]), []).append(macro)
            return
        try:
            self._conditions.append((compile_expression(text), macro))
        except ExpressionError as error:
            self._reject(macro.place, f"{macro.condition} is no condition: {error}")
        names = set(re.findall(r"\b[A-Za-z_]\w*", text)) - {_KEY, "true", "false"}
        if names := names - {"and", "or", "not"}:
            message = (
                f"CANN reads {', '.join(sorted(names))} as 0 in this condition: "
                f"only {_KEY} is defined there"
            )
            self.problems.append(macro.place.problem("warning", "struct-name", message))

    def struct_of(self, key: int) -> str | None:
        matches = list(self._by_key.get(key, ()))
        for evaluate, macro in self._conditions:
            try:
                if evaluate(lambda name: key if name == _KEY else 0):
                    matches.append(macro)
            except ExpressionError as error:
                self._reject(macro.place, f"{macro.condition} fails: {error}")
        if rival := next((m for m in matches if m.name != matches[0].name), None):
            message = f"key {key} matches both {matches[0].name} and {rival.name}"
            self._reject(rival.place, message)
        return matches[0].name if matches else self.default
