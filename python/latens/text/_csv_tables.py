"""CSV and TSV as named columns."""

import contextlib
import csv
import io
import re
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from latens.text._columns import ID_NAMES, LABEL_NAMES, TEXT_NAMES, Table, normal_name
from latens.text._files import LONGEST_LINE, Chunk, split_lines
from latens.text._workbooks import cells_of

DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|", "xlsx": "\t"}
# The delimiter is judged by this many rows, and the header is among the first few of them.
FIRST_ROWS, HEADER_ROWS = 50, 8
TEXT_OPTION = "text_column (--text-column)"
QUOTED = re.compile(r'"(?:[^"]|"")*+"')
NAME = re.compile(r"[^\W\d][\w.%()（）/-]*( [\w.%()/-]+){0,3}")
USUAL_NAMES = TEXT_NAMES | ID_NAMES | LABEL_NAMES | {"name", "score", "word", "名称", "姓名"}

# Each row's cells, after the number of the line that it starts on.
Rows = list[tuple[int, list[str]]]


_LIMIT_LOCK = threading.Lock()


def read_delimited(
    text: str, format: str, header: bool, text_names: set[str], option: str = TEXT_OPTION
) -> Table:
    return next(delimited_tables([Chunk(text)], format, header, text_names, option))


def delimited_tables(
    chunks: Iterable[Chunk],
    format: str,
    header: bool,
    text_names: set[str],
    option: str = TEXT_OPTION,
) -> Iterator[Table]:
    """The first chunk decides the delimiter and the names."""
    names = None
    for delimiter, rows in _rows(chunks, format, text_names):
        if names is None and header and rows:
            first = _header_position(rows, text_names)
            names, rows = rows[first][1], rows[first + 1 :]
        elif names is None:
            names = [str(index) for index in range(max((len(row) for _, row in rows), default=0))]
        # With one column, a quoted empty cell is a document. With more, it is a blank line.
        rows = [(line, row) for line, row in rows if row != [""] or len(names) == 1]
        for line, row in rows:
            if any(row[len(names) :]):
                raise ValueError(
                    f"line {line} has {len(row)} cells, but the header has {len(names)}. Quote "
                    f"each cell that holds {delimiter!r} or, below a title, give {option}."
                )
        yield Table(names, partial(_column, rows), header, [line for line, _ in rows])


def _column(rows: Rows, index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for _, row in rows]


def _rows(chunks: Iterable[Chunk], format: str, text_names: set[str]) -> Iterator[tuple[str, Rows]]:
    """A chunk may end inside a row, so its last row is read again with the next chunk."""
    delimiter, held, line = None, "", 1
    for text, _, is_last in chunks:
        # Excel may name the delimiter on a line of its own.
        text = held + text if delimiter else re.sub(r"\Asep=.(?=\n)", "", text)
        with _long_fields():
            delimiter = delimiter or max(DELIMITERS[format], key=partial(_fit, text, text_names))
            split = _split_tsv if delimiter == "\t" else _split_quoted
            split = _split_sheet if format == "xlsx" else split
            rows = split(Chunk(text, line, is_last), delimiter)
        if not is_last:
            resume = rows.pop()[0] if rows else line
            held, line = text.split("\n", resume - line)[-1], resume
        if rows or is_last:
            yield delimiter, rows


@contextlib.contextmanager
def _long_fields() -> Iterator[None]:
    """The limit is global to the process, and by default too low for a long document."""
    with _LIMIT_LOCK:
        limit = csv.field_size_limit(LONGEST_LINE)
        try:
            yield
        finally:
            csv.field_size_limit(limit)


def _split(chunk: Chunk, delimiter: str, *, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    spaced, lines = delimiter != "\t", io.StringIO(chunk.text)
    reader = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaced)
    line = chunk.first_line
    try:
        for row in reader:
            if row == [""] or any(map(str.strip, row)):
                yield line, row
            line = chunk.first_line + reader.line_num
    except csv.Error as error:
        if chunk.is_last or lines.read(1):
            raise ValueError(
                f"the row from line {line} has a stray or unclosed quote ({error})."
            ) from None
        yield line, []


def _split_quoted(chunk: Chunk, delimiter: str) -> Rows:
    return list(_split(chunk, delimiter))


def _split_tsv(chunk: Chunk, delimiter: str) -> Rows:
    """Many TSV files quote nothing: each line is a record, and a quote is just a quote."""
    numbered = enumerate(split_lines(chunk.text), chunk.first_line)
    lines = [(n, line.split(delimiter)) for n, line in numbered if line.strip()]
    widths = [len(cells) for _, cells in lines] or [0]
    if not 1 < min(widths) <= max(widths) == widths[0]:
        try:
            return _split_quoted(chunk, delimiter)
        except ValueError:
            if max(widths) > 1:
                raise
    return [
        (n, [cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell for cell in cells])
        for n, cells in lines
    ]


def _split_sheet(chunk: Chunk, delimiter: str) -> Rows:
    numbered = enumerate(split_lines(chunk.text), chunk.first_line)
    return [(n, cells_of(line)) for n, line in numbered if line.strip()]


def _fit(text: str, text_names: set[str], delimiter: str) -> tuple[bool, int]:
    """Whether the delimiter brings out the text column's name, and how many rows it makes alike."""
    rows = list(islice(_split(Chunk(text[: 1 << 20]), delimiter, strict=False), FIRST_ROWS))
    names = rows[_header_position(rows, text_names)][1] if rows else []
    return _names_text(names, text_names), sum(len(row) == len(names) > 1 for _, row in rows)


def _header_position(rows: Rows, text_names: set[str]) -> int:
    """The first row, unless those above a row of names are a title."""
    cells = [[cell.strip() for cell in row] for _, row in rows[:HEADER_ROWS]]
    # A name that the user gave marks the header, whatever stands above it.
    if text_names is not TEXT_NAMES:
        return next((at for at, row in enumerate(cells) if _names_text(row, text_names)), 0)
    if _names_text(cells[0], USUAL_NAMES):
        return 0
    return next((at for at in range(1, len(cells)) if _is_below_title(cells[at], cells[:at])), 0)


def _is_below_title(row: list[str], above: list[list[str]]) -> bool:
    names, titles = [*filter(None, row)], [[*filter(None, title)] for title in above]
    if not names or not all(map(NAME.fullmatch, names)):
        return len(names) > max(map(len, titles)) and _names_text(names, TEXT_NAMES)
    # One word alone is the header of a single column, and not a title.
    is_phrase = all(" " in "".join(title) or not "".join(title).isascii() for title in titles)
    if len(names) == 1:
        return (is_phrase or len(row) > 1 == max(map(len, titles))) and _names_text(
            names, TEXT_NAMES
        )
    if len(names) <= max(map(len, titles)):
        # Below a row that could be the header, "id" may be data, such as a language's code.
        is_title = len(titles) == 1 and not all(map(NAME.fullmatch, titles[0]))
        return is_title and _names_text(names[:1], ID_NAMES)
    is_one_cell_each = all(len(title) <= 1 for title in titles) and len(names) == len(row)
    is_padded = len(above[0]) > 1 and bool(above[0][0])
    return _names_text(names, USUAL_NAMES) or (is_one_cell_each and (is_phrase or is_padded))


def _names_text(row: list[str], text_names: set[str]) -> bool:
    return any(normal_name(cell) in text_names for cell in row)
