"""The C++ front end: preprocessing, constant expressions, outline and syntax tree."""

from opscope.cpp._code import Arguments, Code, bind
from opscope.cpp._definitions import (
    Arm,
    Definition,
    Parts,
    branches,
    closing,
    definitions,
    masked,
)
from opscope.cpp._dependencies import dependencies
from opscope.cpp._expressions import Evaluate, compile_expression, constant_value
from opscope.cpp._headers import (
    KERNEL_FOLDER,
    HeaderSearch,
    is_toolkit_header,
    operator_folder,
)
from opscope.cpp._macros import ExpandedLine, Macros
from opscope.cpp._navigation import (
    MAX_MATCHES,
    Match,
    file_outline,
    find_definitions,
    find_in_files,
)
from opscope.cpp._numbers import (
    BINARY,
    LIMITS,
    UNARY,
    ExpressionError,
    number,
    numeric_limit,
)
from opscope.cpp._outline import Declaration, Outline, Scope
from opscope.cpp._preprocessor import (
    MissingInclude,
    Preprocessor,
    TranslationUnit,
    UndefinedName,
)
from opscope.cpp._source import (
    IDENTIFIER,
    SPLICE,
    CodeBlock,
    Directive,
    SourceCache,
    SourceLine,
    count_lines,
    read_source,
)
from opscope.cpp._syntax_tree import (
    SyntaxTree,
    Unevaluated,
    base_name,
    brief,
    child,
    declared_name,
    descendants,
    node_text,
    parameters,
    parse,
)
from opscope.cpp._templates import (
    UNKNOWN,
    TemplateArguments,
    parameters_of,
    split_list,
    substitute,
)
