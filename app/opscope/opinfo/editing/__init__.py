"""What an editor of op descriptions offers: help, forms and templates."""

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
