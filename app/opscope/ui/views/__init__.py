"""What a tab shows of its subject. Each folder's views are loaded on first use."""

from opscope.ui.views._kinds import KINDS, OPENERS, Kind, Opener, openers_for
from opscope.ui.views._table import VIEWS, ViewEntry, load
from opscope.ui.views._text_view import TextView
from opscope.ui.views._view import View
