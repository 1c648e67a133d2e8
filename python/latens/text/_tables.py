"""JSON Lines, CSV and TSV, as named columns."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from latens.text._columns import TEXT_NAMES, Table, normal_name
from latens.text._files import split_lines

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}
# The header and the delimiter are found from this many rows.
FIRST_ROWS = 50
LONGEST_FIELD = 2**31 - 1
DECODER = json.JSONDecoder(strict=False)  # allows tabs inside strings

# Each row's cells, after the number of the line that it starts on.
Rows = list[tuple[int, list[str]]]


def read_json(text: str) -> Table:
    """One object or string a line, or one array of them."""
    is_array = text[:100].lstrip().startswith("[")
    records: list[Any] = []
    for number, line in enumerate([text] if is_array else split_lines(text), 1):
        try:
            records += DECODER.decode(line) if is_array else _json_line(line)
        except json.JSONDecodeError as error:
            place = f"line {number + error.lineno - 1}, column {error.colno}"
            raise ValueError(f"{place} is not valid JSON ({error.msg}).") from None
        except RecursionError:
            raise ValueError(f"line {number} is nested too deeply.") from None
    records = [{"text": record} if isinstance(record, str) else record for record in records]
    for position, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(f"record {position} is {record!r:.40}, not an object or a string.")
    names = list(dict.fromkeys(name for record in records for name in record))
    return Table(names, lambda index: [record.get(names[index]) for record in records])


def _json_line(line: str) -> list[object]:
    return [DECODER.decode(line)] if line and not line.isspace() else []


def read_delimited(text: str, format: str, header: bool, text_column: str | int | None) -> Table:
    wanted = {normal_name(text_column)} if isinstance(text_column, str) else TEXT_NAMES
    # The limit is global to the process, and by default too low for a long document.
    limit = csv.field_size_limit(LONGEST_FIELD)
    try:
        delimiter = max(DELIMITERS[format], key=lambda delimiter: _fit(text, delimiter, wanted))
        rows = _split_by_line(text, delimiter) or list(_split(text, delimiter, strict=True))
    finally:
        csv.field_size_limit(limit)
    if header:
        first = _header_position(rows[:FIRST_ROWS], wanted) if rows else 0
        names, rows = rows[first][1] if rows else [], rows[first + 1 :]
    else:
        names = [str(index) for index in range(max((len(row) for _, row in rows), default=0))]
    # With one column, a quoted empty cell is a document. With more, it is a blank line.
    rows = [(line, row) for line, row in rows if row != [""] or len(names) == 1]
    for line, row in rows:
        if any(row[len(names) :]):
            raise ValueError(
                f"line {line} has {len(row)} cells, but the header has {len(names)}. Put quotes "
                f'around text that holds {delimiter!r}, or use format "lines" for plain text.'
            )
    return Table(
        names,
        lambda index: [row[index] if index < len(row) else "" for _, row in rows],
        may_lack_header=header,
    )


def _split(text: str, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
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


def _split_by_line(text: str, delimiter: str) -> Rows:
    """The rows of a TSV file whose every line is a record. There, a quote may be just a quote."""
    if delimiter != "\t":
        return []
    lines = [(number, line) for number, line in enumerate(split_lines(text), 1) if line.strip()]
    if len(tabs := {line.count("\t") for _, line in lines}) != 1 or tabs == {0}:
        return []
    return [(number, [_unquote(cell) for cell in line.split("\t")]) for number, line in lines]


def _unquote(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _fit(text: str, delimiter: str, wanted: set[str]) -> tuple[bool, int]:
    """Whether the delimiter brings out the text column's name, and how many rows it makes alike."""
    rows = list(islice(_split(text[: 1 << 20], delimiter, strict=False), FIRST_ROWS))
    if not rows:
        return False, 0
    names = rows[_header_position(rows, wanted)][1]
    alike = sum(len(row) == len(names) > 1 for _, row in rows)
    return any(normal_name(name) in wanted for name in names), alike


def _header_position(rows: Rows, wanted: set[str]) -> int:
    """The first row as full as a header, which passes over a title above it."""

    def filled(row: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in row)

    usual = Counter(filled(row) for _, row in rows).most_common(1)[0][0]
    for position, (_, row) in enumerate(rows):
        is_named = any(normal_name(cell) in wanted for cell in row)
        # Pandas leaves the name of its index empty.
        if is_named or filled(row) + (not row[0] and len(row) > 1) >= usual:
            return position
    return 0
