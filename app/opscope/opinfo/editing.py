"""The entry point for an editor of op descriptions: live lint, help and form edits."""

from opscope.opinfo._assist import complete, complete_option, explain_at, explain_option
from opscope.opinfo._edits import append_ops, remove_op
from opscope.opinfo._export import ops_info_json, require_exportable
from opscope.opinfo._files import (
    generate_ini,
    is_cpp,
    is_options_file,
    lint_text,
    op_types_beside,
)
from opscope.opinfo._generated import Generated
from opscope.opinfo._model import read_op
from opscope.opinfo._new_ops import TEMPLATES, op_from_template, ops_from_msopgen
from opscope.opinfo._options import effective_options, find_options_file
from opscope.opinfo._project import is_generated, socs_of
from opscope.opinfo._sheets import (
    Cell,
    Change,
    Command,
    Sheet,
    attributes_sheet,
    flags_sheet,
    ports_sheet,
    variants_sheet,
)
from opscope.opinfo._syntax import BOM, Document, Section

__all__ = [
    "BOM",
    "TEMPLATES",
    "Cell",
    "Change",
    "Command",
    "Document",
    "Generated",
    "Section",
    "Sheet",
    "append_ops",
    "attributes_sheet",
    "complete",
    "complete_option",
    "effective_options",
    "explain_at",
    "explain_option",
    "find_options_file",
    "flags_sheet",
    "generate_ini",
    "is_cpp",
    "is_generated",
    "is_options_file",
    "lint_text",
    "op_from_template",
    "op_types_beside",
    "ops_from_msopgen",
    "ops_info_json",
    "ports_sheet",
    "read_op",
    "remove_op",
    "require_exportable",
    "socs_of",
    "variants_sheet",
]
