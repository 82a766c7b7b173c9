"""The application-wide theme, read from resources."""

import dataclasses
import functools
import string
import tomllib
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from opscope.base import read_text, resource_path


@dataclass(frozen=True)
class Colours:
    """A field's name is a colour *role*, by which widgets ask for it."""

    dark: bool
    window: str
    base: str
    alternate: str
    text: str
    muted: str
    border: str
    accent: str
    selection: str
    ok: str
    warning: str
    error: str
    added: str
    removed: str
    added_word: str
    removed_word: str
    mark: str
    series: tuple[str, ...]
    keyword: str
    type: str
    op: str
    value: str
    symbol: str
    number: str
    string: str
    comment: str
    attribute: str

    def __getitem__(self, role: str) -> QColor:
        return QColor(getattr(self, role))


class _Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name = ""
        self.font_size = 10


@functools.cache
def _theme() -> _Theme:
    return _Theme()


@functools.cache
def _load(name: str) -> Colours:
    table = tomllib.loads(read_text(resource_path("themes", f"{name}.toml")))
    return Colours(**{**table, "series": tuple(table["series"])})


def colours() -> Colours:
    return _load(_theme().name or "light")


def on_theme_change(slot: Callable[[], None]) -> None:
    """`slot` must be a method of a QObject, so that it is dropped with its object."""
    _theme().changed.connect(slot)


@functools.cache
def icon(name: str) -> QIcon:
    """Icons are drawn in mid-tones that suit both themes."""
    return QIcon(str(resource_path("icons", f"{name}.svg")))


def mono_font() -> QFont:
    font = QFont(["DejaVu Sans Mono", "Menlo", "Consolas", "monospace"])
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSize(_theme().font_size)
    return font


def apply_theme(name: str, font_size: int) -> None:
    if name == "system":
        dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = "dark" if dark else "light"
    theme = _theme()
    if (name, font_size) == (theme.name, theme.font_size):
        return
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    if not theme.name:
        app.setStyle("Fusion")
    theme.name, theme.font_size = name, font_size
    app.setPalette(_palette(colours()))
    sheet = string.Template(read_text(resource_path("themes", "style.qss")))
    icons = resource_path("icons").as_posix()
    app.setStyleSheet(sheet.substitute(dataclasses.asdict(colours()), icons=icons))
    theme.changed.emit()


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(c["window"].lighter(125 if c.dark else 102), c["window"])
    texts = (role.Text, role.WindowText, role.ButtonText, role.HighlightedText)
    for name, roles in {
        "text": (*texts, role.ToolTipText),
        "base": (role.Base, role.ToolTipBase),
        "alternate": (role.AlternateBase,),
        "muted": (role.PlaceholderText,),
        "border": (role.Mid,),
        "selection": (role.Highlight,),
        "accent": (role.Link, role.LinkVisited, role.Accent),
    }.items():
        for each in roles:
            palette.setColor(each, c[name])
    faded = c["muted"]
    faded.setAlpha(150)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
