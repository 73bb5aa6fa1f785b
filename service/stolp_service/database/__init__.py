"""SQLite or PostgreSQL, behind one interface."""

from stolp_service.database.migration import is_migrated, migrate
from stolp_service.database.queries import Listing, insert_into, insert_rows, listing
from stolp_service.database.sqlite import Busy
from stolp_service.database.transactions import Database

__all__ = [
    "Busy",
    "Database",
    "Listing",
    "insert_into",
    "insert_rows",
    "is_migrated",
    "listing",
    "migrate",
]
