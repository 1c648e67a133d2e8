"""A sheet of an Excel workbook as tab-separated text. `book.xlsx#Sheet 2` names the sheet."""

import csv
import datetime
import io
import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

NAME = re.compile(r"(.+?\.xls[xm])(?:#(.*))?\Z", re.IGNORECASE | re.DOTALL)
MAX_UNPACKED_BYTES = 1 << 31
MAX_CELLS = 10**8
BREAK = re.compile(r"[\t\n\r]")
# openpyxl passes on whatever its parsers raise. XML's errors are SyntaxErrors.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(SyntaxError, LookupError, TypeError, ValueError, AttributeError, OverflowError),
)


def workbook_of(path: Path) -> Path | None:
    """The file that `path` names a sheet of, if it does."""
    match = NAME.fullmatch(path.name)
    return path.with_name(match[1]) if match else None


def sheet_text(path: Path) -> str:
    from openpyxl import load_workbook

    [(file_name, wanted)] = NAME.findall(path.name)
    with path.with_name(file_name).open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            with zipfile.ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise _RefusedError(
                        f"unpacked, it passes the limit of {MAX_UNPACKED_BYTES:,} bytes."
                    )
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            return _as_text(_rows(_sheet(book.worksheets, wanted, file_name)))
        except _RefusedError as error:
            raise ValueError(f"{path}: {error}") from None
        except DAMAGE as error:
            raise ValueError(
                f"{path} is not an Excel workbook, or is damaged or encrypted."
            ) from error


class _RefusedError(Exception):
    pass


def _sheet(sheets: list[Any], wanted: str, file_name: str) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs declare them wrongly
    if wanted:
        found = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
    else:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        found = [sheet for sheet in sheets if any(map(_trimmed, sheet.values))] or sheets[:1]
    if len(found) != 1:
        titles = ", ".join(repr(sheet.title) for sheet in found or sheets)
        raise _RefusedError(f"its sheets are {titles}. Choose one by writing {file_name}#SHEET.")
    return found[0]


def _rows(sheet: Any) -> list[list[str]]:
    """All of one length, as Excel would write them."""
    rows: list[list[str]] = []
    height = width = n_cells = 0
    for values in sheet.values:
        rows.append(list(map(_spelled, _trimmed(values))))
        n_cells += len(values) + 1
        if rows[-1]:
            height, width = len(rows), max(width, len(rows[-1]))
        if max(n_cells, height * width) > MAX_CELLS:
            raise _RefusedError(f"the sheet passes the limit of {MAX_CELLS:,} cells.")
    return [row + [""] * (width - len(row)) for row in rows[:height]]


def _trimmed(values: tuple[Any, ...]) -> tuple[Any, ...]:
    end = len(values)
    while end and values[end - 1] in (None, ""):
        end -= 1
    return values[:end]


def _spelled(value: object) -> str:
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return str(unescape(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _as_text(rows: list[list[str]]) -> str:
    """Quoted only if it must be, since files of words and tags have no quoting."""
    if rows and len(rows[0]) > 1 and not any(BREAK.search(cell) for row in rows for cell in row):
        return "".join("\t".join(row) + "\n" for row in rows)
    text = io.StringIO()
    csv.writer(text, "excel-tab").writerows(row if any(row) or len(row) > 1 else [] for row in rows)
    return text.getvalue()
