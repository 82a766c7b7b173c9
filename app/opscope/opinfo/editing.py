"""The entry point for an editor of op descriptions: live lint, help and form edits."""

from opscope.opinfo._assist import complete as complete
from opscope.opinfo._assist import complete_option as complete_option
from opscope.opinfo._assist import explain_at as explain_at
from opscope.opinfo._assist import explain_option as explain_option
from opscope.opinfo._edits import append_ops as append_ops
from opscope.opinfo._edits import remove_op as remove_op
from opscope.opinfo._export import ops_info_json as ops_info_json
from opscope.opinfo._export import require_exportable as require_exportable
from opscope.opinfo._files import generate_ini as generate_ini
from opscope.opinfo._files import is_cpp as is_cpp
from opscope.opinfo._files import is_options_file as is_options_file
from opscope.opinfo._files import lint_text as lint_text
from opscope.opinfo._files import op_types_beside as op_types_beside
from opscope.opinfo._generated import Generated as Generated
from opscope.opinfo._model import read_op as read_op
from opscope.opinfo._new_ops import TEMPLATES as TEMPLATES
from opscope.opinfo._new_ops import op_from_template as op_from_template
from opscope.opinfo._new_ops import ops_from_msopgen as ops_from_msopgen
from opscope.opinfo._options import effective_options as effective_options
from opscope.opinfo._options import find_options_file as find_options_file
from opscope.opinfo._project import is_generated as is_generated
from opscope.opinfo._project import socs_of as socs_of
from opscope.opinfo._sheets import Cell as Cell
from opscope.opinfo._sheets import Change as Change
from opscope.opinfo._sheets import Command as Command
from opscope.opinfo._sheets import Sheet as Sheet
from opscope.opinfo._sheets import attributes_sheet as attributes_sheet
from opscope.opinfo._sheets import flags_sheet as flags_sheet
from opscope.opinfo._sheets import ports_sheet as ports_sheet
from opscope.opinfo._sheets import variants_sheet as variants_sheet
from opscope.opinfo._syntax import BOM as BOM
from opscope.opinfo._syntax import Document as Document
from opscope.opinfo._syntax import Section as Section

__all__: list[str] = []
