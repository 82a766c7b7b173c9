"""What Opscope starts in the user's Python: ``python THIS_FOLDER DESCRIPTOR``."""

import sys

from opscope_npu.programs import serve

serve(int(sys.argv[1]))
