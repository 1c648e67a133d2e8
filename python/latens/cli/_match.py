"""`latens match`: joins two lists or tables by their closest strings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from cyclopts import Parameter, validators

from latens._printing import spreadsheet_cell
from latens.cli._options import Count, Flag
from latens.cli._output import note, print_csv, print_json

USUAL_NAMES = {"name", "word", "text", "title", "query", "choice", "名称", "姓名", "词", "文本"}
QUERIES_AT_A_TIME = 1 << 14

Metric = Literal["levenshtein", "osa", "damerau_levenshtein", "indel", "hamming", "jaro_winkler"]


class Side(NamedTuple):
    strings: list[str]
    lines: list[int]
    # The table's other columns, with their names.
    others: list[tuple[str, list[str]]]


def match(
    queries: Path,
    choices: Path,
    /,
    *,
    query_column: str | None = None,
    choice_column: str | None = None,
    metric: Metric = "levenshtein",
    max_distance: Annotated[float | None, Parameter(validator=validators.Number(gte=0))] = None,
    top: Annotated[Count, Parameter(alias="-k")] = 1,
    relative: Flag = False,
    ignore_case: Flag = False,
    header: bool | None = None,
    encoding: str | None = None,
    json: Flag = False,
) -> None:
    """Join two lists or tables: for each query, print the closest choice, as CSV.

    Parameters
    ----------
    queries
        One string a line, or a table if it is named .csv, .tsv or .xlsx.
    choices
        Likewise.
    query_column
        A name, or a position counted from 0. By default, the table's one column of text.
    choice_column
        Likewise.
    metric
        The distance to use.
    max_distance
        A query with nothing this close keeps its row, with an empty match.
    top
        How many matches to give for each query.
    relative
        Measure distance from 0 to 1, as a share of the largest possible.
    ignore_case
        Treat capitals as small letters.
    header
        Whether the files begin with a row of names. One whose column is named always does.
    encoding
        Detected by default.
    json
        Print one JSON object a line.
    """
    from latens.distance import Index

    if max_distance is not None:
        _check_scale(max_distance, is_share=relative or metric == "jaro_winkler")
    left = _read(queries, query_column, "--query-column", header, encoding)
    right = _read(choices, choice_column, "--choice-column", header, encoding)
    filled = [row for row, string in enumerate(right.strings) if string]
    index = Index(
        [right.strings[row] for row in filled],
        metric=metric,
        relative=relative,
        ignore_case=ignore_case,
        normalize="NFKC",
    )
    titles = _titles(left, right)
    unmatched = 0
    for first in range(0, len(left.strings), QUERIES_AT_A_TIME):
        strings = left.strings[first : first + QUERIES_AT_A_TIME]
        found = iter(index.nearest_many(filter(None, strings), top, max_distance))
        rows: list[list[Any]] = []
        for row, string in enumerate(strings, first):
            matches = [(filled[m.position], m.distance) for m in (next(found) if string else [])]
            unmatched += not matches
            rows += _joined(left, row, right, matches)
        if json:
            for cells in rows:
                print_json(dict(zip(titles, cells, strict=True)))
        else:
            print_csv(map(_safe, cells) for cells in ([] if first else [titles]) + rows)
    if unmatched:
        note(f"{unmatched:,} of {len(left.strings):,} queries have no match.")


def _check_scale(max_distance: float, *, is_share: bool) -> None:
    if is_share and max_distance > 1:
        raise ValueError("These distances run from 0 to 1, and so must --max-distance.")
    if not is_share and max_distance % 1:
        raise ValueError("--max-distance counts whole edits. For a share, add --relative.")


def _safe(cell: object) -> object:
    return spreadsheet_cell(cell) if isinstance(cell, str) else cell


def _titles(left: Side, right: Side) -> list[Any]:
    titles = ["query", "match", "distance", "query_line", "match_line"]
    for prefix, side in ("query", left), ("match", right):
        for name, _ in side.others:
            title = f"{prefix}_{name}"
            while title in titles:
                title += "_"
            titles.append(title)
    return titles


def _joined(
    left: Side, row: int, right: Side, matches: list[tuple[int, float]]
) -> Iterator[list[Any]]:
    query, line, own = left.strings[row], left.lines[row], [cells[row] for _, cells in left.others]
    for other, distance in matches:
        found = [right.strings[other], round(distance, 6), line, right.lines[other]]
        yield [query, *found, *own, *(cells[other] for _, cells in right.others)]
    if not matches:
        yield [query, None, None, line, None, *own, *[None] * len(right.others)]


def _read(
    path: Path, column: str | None, option: str, header: bool | None, encoding: str | None
) -> Side:
    from latens.cli._tables import table_format
    from latens.text._files import read_text, split_lines

    text, format = read_text(path, encoding), table_format(path)
    if not text.strip():
        raise ValueError(f"{path} is empty.")
    if format is None and column is None:
        lines = {n: line.strip() for n, line in enumerate(split_lines(text), 1) if line.strip()}
        first = 1 if header else 0
        return Side(list(lines.values())[first:], list(lines)[first:], [])
    try:
        return _read_table(text, format or "tsv", column, option, header)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_table(
    text: str, format: str, column: str | None, option: str, header: bool | None
) -> Side:
    from latens.cli._numbers import is_numeric
    from latens.cli._tables import read_rows
    from latens.text._columns import ID_NAMES, find_column, listed, normal_name

    table = read_rows(text, format, header, [column], USUAL_NAMES | ID_NAMES, option)
    names = [name.strip() for name in table.names]
    columns = [[cell.strip() for cell in table.column(index)] for index in range(len(names))]
    used = [index for index, cells in enumerate(columns) if any(cells)]
    chosen = find_column(table, option, column, USUAL_NAMES)
    if chosen is None:
        texts = [
            index
            for index in used
            if len(used) == 1
            or not (is_numeric(columns[index]) or normal_name(names[index]) in ID_NAMES)
        ]
        if len(texts) != 1:
            raise ValueError(f"choose the strings with {option}, from {listed(names)}.")
        chosen = texts[0]
    if chosen not in used:
        raise ValueError(f"the column {names[chosen]!r} is empty. Choose another with {option}.")
    others = [
        (name, columns[i]) for i, name in enumerate(names) if i != chosen and (name or i in used)
    ]
    return Side(columns[chosen], list(table.lines), others)
