"""Prints each row as it is measured."""

from benchmark import tables
from benchmark.results import Row
from harness.program import say

KEY_WIDTH = 16
WIDTHS = (8, 8, 7, 12, 8, 8, 8, 6, 6)


def heading() -> None:
    _line("Row", [*tables.COLUMNS, "Route"])


def show(row: Row) -> None:
    remarks = tables.remarks(row)
    if "service" in row:
        _line(row["key"], tables.cells(row))
    else:
        say(f"{row['key']:<{KEY_WIDTH}}{row['title']}")
    for remark in remarks:
        say(" " * KEY_WIDTH + remark)
    details = tables.profile_tables(row.get("profiles", []))
    if "encoders" in row:
        details.append(tables.encoder_table(row["encoders"]))
    for table in details:
        for name, *cells in table:
            say(" " * KEY_WIDTH + f"{name:<32}" + "".join(f"{cell:>17}" for cell in cells))


def _line(key: str, cells: list[str]) -> None:
    *figures, route = cells
    padded = "".join(cell.rjust(width) for cell, width in zip(figures, WIDTHS, strict=True))
    say(f"{key:<{KEY_WIDTH}}{padded}  {route}")
