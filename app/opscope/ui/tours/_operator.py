"""From .ini to tiling key to cores: an Ascend C matmul with template keys."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from opscope.ui.shell import Workbench
from opscope.ui.tours._tour import (
    Move,
    Step,
    Tour,
    example_folder,
    expect,
    open_example,
)
from opscope.ui.views.keys import show_variant

if TYPE_CHECKING:
    from opscope.ui.views.keys._view import KeysView
    from opscope.ui.views.opinfo._form import Form

_EXAMPLE, _OP = "tiled_matmul", "TiledMatmul"
_CUBE_KEY, _MIXED_KEY = "17435146", "151652874"


def _form(workbench: Workbench) -> Move["Form"]:
    from opscope.ui.views.opinfo._form import Form

    path = example_folder(_EXAMPLE) / "tiled_matmul.ini"
    if workbench.text_view(path) is None:
        yield from open_example(workbench, _EXAMPLE)
    view = expect(workbench.open_source(path), path.name)
    yield
    return expect(view.findChild(Form), "the op's form")


def _variants(workbench: Workbench) -> Move[QWidget]:
    form = yield from _form(workbench)
    form.pages.setCurrentIndex(0)
    return form.pages


def _defines(workbench: Workbench) -> Move[QWidget]:
    form = yield from _form(workbench)
    form.pages.setCurrentWidget(form.build)
    yield
    return form.pages


def _inspector(workbench: Workbench, key: str) -> Move["KeysView"]:
    from opscope.ui.views.keys._view import KeysView

    path = example_folder(_EXAMPLE) / "tiled_matmul.ini"
    if workbench.text_view(path) is None:
        yield from open_example(workbench, _EXAMPLE)
    show_variant(workbench, path, _OP, 0)
    yield
    current = workbench.tabs.current()
    view = expect(current if isinstance(current, KeysView) else None, "the Keys tab")
    view.pages.setCurrentWidget(view.keys_page)
    view.keys_page.decoder.entry.setText(key)
    view.keys_page.decoder.entry.returnPressed.emit()
    yield
    return view


def _keys(workbench: Workbench) -> Move[QWidget]:
    return (yield from _inspector(workbench, _CUBE_KEY)).keys_page.table


def _decoded(workbench: Workbench) -> Move[QWidget]:
    return (yield from _inspector(workbench, _CUBE_KEY)).keys_page.decoder


def _cores(workbench: Workbench, key: str) -> Move[QWidget]:
    view = yield from _inspector(workbench, key)
    view.pages.setCurrentWidget(view.types_page)
    yield
    return view.types_page.cores


TOUR = Tour(
    "From .ini to tiling key to cores",
    "See what the CANN build makes of an operator, and decode a key from a log.",
    (
        Step(
            "The op's description",
            "An op .ini lists dtypes and formats per port, and the build reads them "
            "column by column. The form shows the same text as a matrix: this matmul "
            "has three variants.",
            ("variant", "CANN"),
            _variants,
        ),
        Step(
            "What the build sees",
            "The kernel's source is compiled once for each variant, with these "
            "defines. They decide which of its #if branches exist, and so which keys "
            "it has.",
            ("variant", "SoC"),
            _defines,
        ),
        Step(
            "The variant's tiling keys",
            "With those defines, Opscope preprocessed the kernel and found these "
            "keys. Each is compiled into an entry of its own. Choose another variant "
            "above, and the list changes.",
            ("tiling key", "tiling"),
            _keys,
        ),
        Step(
            f"What does {_CUBE_KEY} mean?",
            "Logs give a key as one number. It packs the kernel's template arguments "
            "into bit fields: here fp16 matrices and tiles of 128 rows. Paste any key "
            "or log line, or pick the fields to get the key.",
            ("tiling key",),
            _decoded,
        ),
        Step(
            "The cores that run it",
            "This key's kernel type is AIC_ONLY: it runs on the cube cores, and the "
            "vector cores stay idle.",
            ("kernel type", "AIC", "AIV"),
            lambda workbench: _cores(workbench, _CUBE_KEY),
        ),
        Step(
            "Another key, other cores",
            f"Key {_MIXED_KEY} sets SPLIT_K, and its partial products have to be "
            "added up. So it is MIX_AIC_1_2: two vector cores work beside each cube "
            "core.",
            ("kernel type", "AIC", "AIV"),
            lambda workbench: _cores(workbench, _MIXED_KEY),
        ),
    ),
)
