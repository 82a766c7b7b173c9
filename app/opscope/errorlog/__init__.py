"""The one reader of error logs: CANN's, ATB's, compilers' and pytest's."""

from opscope.errorlog._events import Event, LogLine
from opscope.errorlog._facts import Facts, LoggedTensor
from opscope.errorlog._files import is_error_log, log_files
from opscope.errorlog._key_lines import KeyLine, read_key_line
from opscope.errorlog._reading import LogReading, read_logs
