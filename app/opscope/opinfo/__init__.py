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
    declares_ops,
    generate_ini,
    is_cpp,
    is_options_file,
    lint_text,
    op_types_beside,
    read_ops,
)
from opscope.opinfo._generated import GeneratedInis
from opscope.opinfo.editing import (
    TEMPLATES,
    Cell,
    Change,
    Sheet,
    SheetCommand,
    attributes_sheet,
    complete,
    complete_option,
    explain_at,
    explain_option,
    flags_sheet,
    op_from_template,
    ops_from_msopgen,
    ports_sheet,
    variants_sheet,
)
from opscope.opinfo.ini import (
    BOM,
    IniDocument,
    IniSection,
    Op,
    Port,
    Tensor,
    append_ops,
    is_generated,
    ops_info_json,
    read_op,
    remove_op,
    require_exportable,
    socs_of,
    tensor_defines,
)
