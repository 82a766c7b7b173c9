"""Op descriptions: the op .ini, the OpDef that generates it, and compile options."""

from opscope.opinfo._build_view import BuildView, replay_mode, view_build
from opscope.opinfo._compile_options import (
    CustomOption,
    compile_options,
    effective_options,
    find_options_file,
)
from opscope.opinfo._files import (
    OpFile,
    declared_types,
    declares_ops,
    is_cpp,
    is_options_file,
    lint_text,
    op_types_beside,
    read_ops,
    short_soc_name,
    usual_soc,
)
from opscope.opinfo.editing._assist import (
    complete,
    complete_option,
    explain_at,
    explain_option,
)
from opscope.opinfo.editing._new_ops import (
    TEMPLATES,
    op_from_template,
    ops_from_msopgen,
)
from opscope.opinfo.editing._opdef_edits import OpDefEdit, edit_opdef
from opscope.opinfo.editing._sheets import (
    Cell,
    Change,
    Sheet,
    SheetCommand,
    attributes_sheet,
    flags_sheet,
    ports_sheet,
    variants_sheet,
)
from opscope.opinfo.ini._edits import append_ops, remove_op
from opscope.opinfo.ini._export import ops_info_json, require_exportable
from opscope.opinfo.ini._locations import is_generated, socs_of
from opscope.opinfo.ini._ops import (
    Op,
    Port,
    Tensor,
    read_op,
    snake_case,
    tensor_defines,
)
from opscope.opinfo.ini._schema import C_TYPES, dtype_enum, enum_dtype
from opscope.opinfo.ini._syntax import BOM, IniDocument, IniSection
from opscope.opinfo.opdef._reader import GeneratedInis, generate_ini
