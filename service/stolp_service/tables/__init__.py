"""The one reader of users' files, for uploads and for scoring.

A format's module splits a file into a `Sheet` of named cells; `stolp_core.sheets` says what the cells mean.
polars starts threads, which do not survive a fork, so it is imported only where a file is read.
"""

from stolp_service.tables.reading import read_rows, read_some, read_table
from stolp_service.tables.records import is_json, json_records
from stolp_service.tables.writing import blanked, csv_lines, write_csv

__all__ = [
    "blanked",
    "csv_lines",
    "is_json",
    "json_records",
    "read_rows",
    "read_some",
    "read_table",
    "write_csv",
]
