"""Examples, icons, data tables and templates that ship with Opscope."""
