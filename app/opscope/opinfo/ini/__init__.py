"""The op .ini: its syntax, its keys, the ops in it, and edits to its text."""

from opscope.opinfo.ini import _edits as edits
from opscope.opinfo.ini import _splice as splice
from opscope.opinfo.ini._edits import remove_columns, renumber_ports, set_value
from opscope.opinfo.ini._export import ops_info_json
from opscope.opinfo.ini._locations import is_generated, is_tbe_file, json_of, socs_of
from opscope.opinfo.ini._ops import (
    Attribute,
    Op,
    Port,
    read_op,
    snake_case,
    tensor_defines,
)
from opscope.opinfo.ini._schema import (
    ATTR_PREFIX,
    COLUMN_FIELDS,
    DTYPE_SETS,
    RECENT_VALUES,
    RESERVED_NAMES,
    SCOPES,
    Key,
    enum_dtype,
    find_key,
    respell,
    scope_of,
)
from opscope.opinfo.ini._splice import Edits
from opscope.opinfo.ini._syntax import (
    BOM,
    COMMENT_MARKS,
    IniDocument,
    IniEntry,
    IniSection,
    bare,
    split_lines,
    split_list,
)
