"""Tables as files for spreadsheets."""

import pandas as pd

_FORMULA = r"^(?=[=+\-@\t\r])"


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV in which text stays text: what a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.set_axis(table.columns.astype(str).str.replace(_FORMULA, "'", regex=True), axis=1)
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].astype(str).str.replace(_FORMULA, "'", regex=True)
    return safe.to_csv(index=False).encode("utf-8-sig")  # Excel reads UTF-8 only after a byte-order mark
