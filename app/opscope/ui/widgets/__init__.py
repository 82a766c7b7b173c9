"""Small widgets that panels share. None of them reads its text as markup."""

from opscope.ui.widgets._basics import (
    Compound,
    ElidedLabel,
    button,
    column,
    explain,
    glossary,
    icon_button,
    label,
    row,
    set_role,
    tooltip,
)
from opscope.ui.widgets._debounce import Debounce
from opscope.ui.widgets._export import add_table_actions
from opscope.ui.widgets._messages import (
    Banner,
    Buttons,
    Details,
    DetailsView,
    EmptyState,
    ask,
)
from opscope.ui.widgets._table import Column, Table
