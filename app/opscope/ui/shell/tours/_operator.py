"""From .ini to tiling key to cores: an Ascend C matmul with template keys."""

from typing import Any

from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell.tours._tour import (
    Move,
    Step,
    Tour,
    example_folder,
    expect,
    open_example,
    view_of,
)

_EXAMPLE, _OP = "tiled_matmul", "TiledMatmul"
_CUBE_KEY, _MIXED_KEY = "17435146", "151652874"


def _description(nav: Navigator) -> Move[Any]:
    tab = yield from open_example(nav, _EXAMPLE)
    path = example_folder(_EXAMPLE) / "tiled_matmul.ini"
    view = expect(nav.open_file(path), path.name)
    tab.panes.split([])
    yield
    return view


def _variants(nav: Navigator) -> Move[Any]:
    form = (yield from _description(nav)).form
    form.pages.setCurrentIndex(0)
    return form.pages


def _defines(nav: Navigator) -> Move[Any]:
    form = (yield from _description(nav)).form
    form.pages.setCurrentWidget(form.build)
    yield
    return form.pages


def _inspector(nav: Navigator, key: str) -> Move[Any]:
    editor = yield from _description(nav)
    editor.subject.choose_variant(0, op_file=editor.path, op_type=_OP)
    view = yield from view_of((yield from open_example(nav, _EXAMPLE)), "keys")
    view.pages.setCurrentWidget(view.keys_page)
    view.keys_page.decoder.entry.setText(key)
    view.keys_page.decoder.entry.returnPressed.emit()
    yield
    return view


def _keys(nav: Navigator) -> Move[Any]:
    return (yield from _inspector(nav, _CUBE_KEY)).keys_page.table


def _decoded(nav: Navigator) -> Move[Any]:
    return (yield from _inspector(nav, _CUBE_KEY)).keys_page.decoder


def _cores(nav: Navigator, key: str) -> Move[Any]:
    view = yield from _inspector(nav, key)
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
            lambda nav: _cores(nav, _CUBE_KEY),
        ),
        Step(
            "Another key, other cores",
            f"Key {_MIXED_KEY} sets SPLIT_K, and its partial products have to be "
            "added up. So it is MIX_AIC_1_2: two vector cores work beside each cube "
            "core.",
            ("kernel type", "AIC", "AIV"),
            lambda nav: _cores(nav, _MIXED_KEY),
        ),
    ),
)
