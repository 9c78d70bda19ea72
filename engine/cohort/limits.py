"""The most that is read. Each limit is checked before the memory that it protects is taken."""

from ..base.errors import InputError

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
TOO_LARGE = f"The file is larger than {MAX_BYTES // 10**6} MB. Remove the columns or people that you do not need."


def check_shape(rows: int, columns: int, most_cells: int = MAX_BYTES // 2) -> None:
    """Empty cells take memory too, so a small file can stand for too large a table."""
    if columns > MAX_COLUMNS:
        raise InputError(f"The file has more than {MAX_COLUMNS:,} columns. Remove those that you do not need.")
    if rows > MAX_ROWS:
        raise InputError(f"The file has more than {MAX_ROWS:,} rows. Use a random sample of the controls.")
    if rows * columns > most_cells:
        raise InputError(
            f"The table spans more than {most_cells:,} cells, empty ones included. "
            "Remove the columns that you do not need, and any stray cells beside or below the table."
        )
