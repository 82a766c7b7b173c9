"""The entry point for an editor of op descriptions: live lint, help and form edits."""

from opscope.opinfo._assist import (
    complete as complete,
    complete_option as complete_option,
    explain_at as explain_at,
    explain_option as explain_option,
)
from opscope.opinfo._edits import append_ops as append_ops, remove_op as remove_op
from opscope.opinfo._export import (
    ops_info_json as ops_info_json,
    require_exportable as require_exportable,
)
from opscope.opinfo._files import (
    generate_ini as generate_ini,
    is_cpp as is_cpp,
    is_options_file as is_options_file,
    lint_text as lint_text,
    op_types_beside as op_types_beside,
)
from opscope.opinfo._generated import Generated as Generated
from opscope.opinfo._model import read_op as read_op
from opscope.opinfo._new_ops import (
    TEMPLATES as TEMPLATES,
    op_from_template as op_from_template,
    ops_from_msopgen as ops_from_msopgen,
)
from opscope.opinfo._options import (
    effective_options as effective_options,
    find_options_file as find_options_file,
)
from opscope.opinfo._project import is_generated as is_generated, socs_of as socs_of
from opscope.opinfo._sheets import (
    Cell as Cell,
    Change as Change,
    Command as Command,
    Sheet as Sheet,
    attributes_sheet as attributes_sheet,
    flags_sheet as flags_sheet,
    ports_sheet as ports_sheet,
    variants_sheet as variants_sheet,
)
from opscope.opinfo._syntax import BOM as BOM, Document as Document, Section as Section

__all__: list[str] = []
