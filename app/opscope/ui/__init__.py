"""The window. All of it is private; a subpackage with `install` is a panel."""
