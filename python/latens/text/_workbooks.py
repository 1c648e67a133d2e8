"""A sheet of an Excel workbook as tab-separated text. `book.xlsx#Sheet 2` names the sheet."""

import datetime
import re
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

NAME = re.compile(r"(.+?\.xls[xm])(?:#(.*))?\Z", re.IGNORECASE | re.DOTALL)
ESCAPE, NEWLINE = re.compile("_x([0-9A-Fa-f]{4})_"), re.compile("\r\n?|\n")
MAX_UNPACKED_BYTES = 1 << 31
MAX_CELLS = 10**8
# So that a row is one line, and needs no quoting. XML cannot hold these two.
CELL_TAB, CELL_NEWLINE = "\x1f", "\v"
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
            rows = _rows(_sheet(book.worksheets, wanted, file_name))
            return "".join("\t".join(row) + "\n" for row in rows)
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
    if isinstance(value, str):
        text = ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
        return NEWLINE.sub(CELL_NEWLINE, text).replace("\t", CELL_TAB)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def cells_of(line: str) -> list[str]:
    """A line of `sheet_text`."""
    return [cell.replace(CELL_TAB, "\t").replace(CELL_NEWLINE, "\n") for cell in line.split("\t")]
