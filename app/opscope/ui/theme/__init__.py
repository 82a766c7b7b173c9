"""Colours, icons and fonts."""

from opscope.ui.theme._theme import (
    Colours,
    apply_theme,
    colours,
    icon,
    mono_font,
    on_theme_change,
)
