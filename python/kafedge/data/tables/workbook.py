"""The sheets of a workbook, whose cells keep the types that they have."""

from datetime import timedelta
from pathlib import Path
from typing import Any

from kafedge.data import names
from kafedge.data.tables.delimited import rows_table
from kafedge.data.tables.numbers import NumberStyle
from kafedge.data.tables.table import SAMPLE_ROWS, Table, listed, quoted
from kafedge.errors import DataError

MAX_WORKBOOK_BYTES = 200_000_000

_Sheet = dict[int, list[Any]]
"""The cells of each row that has any, by the row's number."""


def worksheet_tables(
    path: Path, label: str, wanted: str | None, is_remembered: bool
) -> list[Table]:
    """The table of the `wanted` sheet, or else one for each visible sheet that holds numbers."""
    sheets = _read(path, wanted, is_remembered)
    with_numbers = {name: rows for name, rows in sheets.items() if _holds_numbers(rows)}
    if len(with_numbers) < 2:
        rows = max((with_numbers or sheets).values(), key=len, default={})
        return [_table(str(path), label, rows)]
    tables = [_table(f"{path}[{s}]", f"{label}/{s}", rows) for s, rows in with_numbers.items()]
    for table in tables:
        if (
            not len(names.match(table.header, tables[0].header))
            == len(table.header)
            == len(tables[0].header)
        ):
            raise DataError(
                f"{path} has the sheets {listed([*with_numbers])}, whose columns differ. "
                "Choose one with `Columns.sheet`."
            )
    return tables


def _read(path: Path, wanted: str | None, is_remembered: bool) -> dict[str, _Sheet]:
    import python_calamine as calamine

    def rows_of(name: str) -> _Sheet:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except calamine.MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        if not sheet.start:
            return {}
        numbered = enumerate(sheet.iter_rows(), 1)
        rows = {number: row for number, row in numbered if row.count("") < len(row)}
        # Only down a column: a title merged across the table is no row of names.
        for (top, left), (bottom, _) in merged:
            column = left - sheet.start[1]
            if top + 1 in rows and 0 <= column < sheet.width:
                for number in range(top + 2, bottom + 2):
                    if number in rows:
                        rows[number][column] = rows[top + 1][column]
        return rows

    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise DataError(f"{path} is over {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV or Parquet")
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        if wanted and (found := names.match([wanted], book.sheet_names)):
            return {wanted: rows_of(found[wanted])}
        if wanted and not (is_remembered and len(book.sheet_names) == 1):
            raise DataError(
                f"{path} has no sheet {quoted(wanted)}; its sheets are {listed(book.sheet_names)}"
            )
        shown = calamine.SheetVisibleEnum.Visible
        return {s.name: rows_of(s.name) for s in book.sheets_metadata if s.visible == shown}
    except calamine.CalamineError:
        raise DataError(f"{path} is not a workbook, or is cut off or damaged") from None


def _holds_numbers(rows: _Sheet) -> bool:
    head = [*rows.values()][:SAMPLE_ROWS]
    return sum(any(isinstance(cell, int | float) for cell in row) for row in head) > 1


def _table(name: str, label: str, rows: _Sheet) -> Table:
    """Only cells of text show the decimal mark. Numbers are spelled with it, and so stay exact."""
    head = [*rows.values()][:SAMPLE_ROWS]
    style = NumberStyle.of(cell.strip() for row in head for cell in row if isinstance(cell, str))

    def text(cell: object) -> str:
        cell = cell.total_seconds() if isinstance(cell, timedelta) else cell
        if isinstance(cell, float):
            return str(cell).removesuffix(".0").replace(".", style.decimal)
        return str(cell)

    return rows_table(name, label, [(n, [*map(text, row)]) for n, row in rows.items()], style)
