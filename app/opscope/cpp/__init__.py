"""The C++ front end."""

from opscope.cpp._source import (
    IDENTIFIER,
    LITERAL,
    SPLICE,
    Block,
    Directive,
    SourceCache,
    SourceLine,
    count_lines,
    open_parentheses,
    read_source,
)
