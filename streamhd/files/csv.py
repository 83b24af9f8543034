"""CSV files to tables, through CleverCSV, which finds their encoding and separator."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import fspath

import clevercsv

from streamhd.errors import InputError
from streamhd.files.audio import Pathish, blaming
from streamhd.files.tables import Table

SNIFFED_CHARACTERS = 8000


@contextmanager
def open_table(path: Pathish, *, rate: float | None = None) -> Iterator[Table]:
    """The file's table, read as it is needed. Errors inside the block get the file's name."""
    with blaming(path):
        try:
            yield Table(
                clevercsv.stream_table(fspath(path), num_chars=SNIFFED_CHARACTERS), rate=rate
            )
        except (clevercsv.exceptions.NoDetectionResult, clevercsv.Error, UnicodeError):
            raise InputError("not readable as a table; save it as CSV") from None
