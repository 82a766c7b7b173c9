"""Following the module through its dumps, to tell which of them change it."""

from opscope.mlir import Unit, cut, inline_aliases, units_by_name
from opscope.pipeline._dump_text import bare_text, same_ir
from opscope.pipeline._snapshots import NOTHING, Snapshot, module_text
from opscope.pipeline.logs._module_tree import ModuleTree, same_text
from opscope.pipeline.logs._scanner import PassDump


class ModuleStates:
    def __init__(self) -> None:
        self.snapshots: list[Snapshot] = []
        self.last = NOTHING  # the last one's number; stages share the object
        # Dumps known to show a function as it is now; most passes just repeat one.
        self.shown: dict[Unit | None, bytes] = {}
        self._module: bytes | None = None  # the last whole module
        self._patched = False  # whether units have changed since
        self._inlined: str | None = None  # that module, if it was needed as text
        self._parts: ModuleTree | None = None  # made when a unit is dumped

    def is_at(self, module: bytes | None) -> bool:
        return not self._patched and self._module == module

    def reset(self, module: bytes | None) -> None:
        """`module` is the dump of the last snapshot, if that is a whole one."""
        self.last = len(self.snapshots) - 1
        self._module, self._patched = module, False
        self._parts = self._inlined = None
        self.shown.clear()

    def apply(self, dump: PassDump, unit: Unit | None) -> bool:
        """Make `dump` the current state of `unit`, and tell whether that changed it."""
        body = dump.body
        assert body is not None
        if unit is None:
            return self._apply_module(dump, body)
        in_module = dump.unit is None
        if in_module:
            text = bare_text(body)
            if not (place := units_by_name(text).get(unit)):
                return False
            body = cut(text, place).encode()
        if not self.parts().update(unit, body):
            return False
        self.snapshots.append(Snapshot(dump.span, unit, in_module))
        self.last += 1
        self._patched = True
        if unit.is_function:
            self.shown.pop(unit, None)
        else:
            self.shown.clear()
        return True

    def _apply_module(self, dump: PassDump, body: bytes) -> bool:
        inlined = None
        if self._patched:
            inlined = bare_text(body)
            changed = not same_text(self.parts().text(), inlined)
        elif body == self._module:
            return False
        else:
            changed = self._module is None or not same_ir(self._module, body)
        self.snapshots.append(Snapshot(dump.span))
        self.last += 1
        self._module, self._patched = body, False
        if changed:
            self.reset(body)
            self._inlined = inlined
        return changed

    def parts(self) -> ModuleTree:
        if self._parts is None:
            if self._inlined:
                text = self._inlined
            elif self._module:
                text = bare_text(self._module)
            else:
                text = inline_aliases(module_text(self.snapshots, self.last))
            self._parts = ModuleTree(text)
        return self._parts
