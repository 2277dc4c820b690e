from .reading import read_table as read_table
from .selection import Selection as Selection
from .source import Source as Source
from .table import Table as Table
from .writing import check_output as check_output
from .writing import require_room_for_weights as require_room_for_weights
from .writing import write_rows as write_rows
