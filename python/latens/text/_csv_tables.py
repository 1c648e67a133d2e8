"""CSV and TSV as named columns."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from latens.text._columns import TEXT_NAMES, Table, normal_name
from latens.text._files import split_lines

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
# The delimiter is judged by this many rows, and the header is among the first few of them.
FIRST_ROWS, HEADER_ROWS = 50, 8
LONGEST_FIELD = 2**31 - 1
QUOTED = re.compile(r'"(?:[^"]|"")*+"')
NAME = re.compile(r"[^\W\d][\w.-]*( [\w.-]+){0,3}")

# Each row's cells, after the number of the line that it starts on.
Rows = list[tuple[int, list[str]]]


def read_delimited(
    text: str,
    format: str,
    header: bool,
    text_names: set[str],
    option: str = "text_column (--text-column)",
) -> Table:
    # Excel may name the delimiter on a line of its own.
    text = re.sub(r"\Asep=.(?=\n)", "", text)
    # The limit is global to the process, and by default too low for a long document.
    limit = csv.field_size_limit(LONGEST_FIELD)
    try:
        delimiter = max(DELIMITERS[format], key=lambda mark: _fit(text, mark, text_names))
        rows = _split_tsv(text) if delimiter == "\t" else list(_split(text, delimiter))
    finally:
        csv.field_size_limit(limit)
    if header and rows:
        first = _header_position(rows, text_names)
        names, rows = rows[first][1], rows[first + 1 :]
    else:
        names = [str(index) for index in range(max((len(row) for _, row in rows), default=0))]
    # With one column, a quoted empty cell is a document. With more, it is a blank line.
    rows = [(line, row) for line, row in rows if row != [""] or len(names) == 1]
    for line, row in rows:
        if any(row[len(names) :]):
            raise ValueError(
                f"line {line} has {len(row)} cells, but the header has {len(names)}. Quote each "
                f"cell that holds {delimiter!r} or, below a title, give {option}."
            )
    return Table(
        names,
        lambda index: [row[index] if index < len(row) else "" for _, row in rows],
        may_lack_header=header,
        lines=[line for line, _ in rows],
    )


def _split(text: str, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    spaced = delimiter != "\t"
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=spaced
    )
    line = 1
    try:
        for row in reader:
            if row == [""] or any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"the row from line {line} has a stray or unclosed quote ({error})."
        ) from None


def _split_tsv(text: str) -> Rows:
    """Many TSV files quote nothing: each line is a record, and a quote is just a quote."""
    lines = [(n, line.split("\t")) for n, line in enumerate(split_lines(text), 1) if line.strip()]
    widths = [len(cells) for _, cells in lines]
    if not 1 < min(widths) <= max(widths) == widths[0]:
        try:
            return list(_split(text, "\t"))
        except ValueError:
            if max(widths) > 1:
                raise
    return [
        (n, [cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell for cell in cells])
        for n, cells in lines
    ]


def _fit(text: str, delimiter: str, text_names: set[str]) -> tuple[bool, int]:
    """Whether the delimiter brings out the text column's name, and how many rows it makes alike."""
    rows = list(islice(_split(text[: 1 << 20], delimiter, strict=False), FIRST_ROWS))
    names = rows[_header_position(rows, text_names)][1] if rows else []
    return _names_text(names, text_names), sum(len(row) == len(names) > 1 for _, row in rows)


def _header_position(rows: Rows, text_names: set[str]) -> int:
    """The first row, unless those above a row of names are a title: one cell each, at the left."""
    # A name that the user gave marks the header, whatever stands above it.
    title_is_certain = text_names is not TEXT_NAMES
    for position, (_, row) in enumerate(rows[:HEADER_ROWS]):
        if _names_text(row, text_names):
            return position
        if any(map(str.strip, row[1:])) and not title_is_certain:
            # One word alone is the header of a single column, and not a title.
            is_below_title = len(rows[0][1][0].split()) > 1 and all(map(NAME.fullmatch, row))
            return position if is_below_title else 0
    return 0


def _names_text(row: list[str], text_names: set[str]) -> bool:
    return any(normal_name(cell) in text_names for cell in row)
