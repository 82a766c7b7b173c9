"""Python as a source. It runs in the user's own interpreter, never in ours."""

from opscope.sources.python._environment import SUPPORT, find_python, set_up_python
from opscope.sources.python._launches import (
    launch_kernel,
    option_flags,
    with_interpreted,
)
from opscope.sources.python._messages import (
    Adapted,
    End,
    Failure,
    Interpreted,
    Launched,
    Note,
    Refused,
    Test,
)
from opscope.sources.python._program import (
    ScriptKernel,
    is_python,
    program_kind,
    read_python,
)
from opscope.sources.python._session import Ended, Session, attached, started
