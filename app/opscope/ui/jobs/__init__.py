"""Slow work in QThread workers, and the docks that show it."""

from opscope.ui.jobs._docks import JobList, JobStatus, LogView, progress_text
from opscope.ui.jobs._job import InternalError, Job
from opscope.ui.jobs._manager import JobManager, is_within
