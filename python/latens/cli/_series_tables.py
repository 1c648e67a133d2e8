"""Sequences in the columns of a CSV or TSV file, with a row for each step."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from latens.cli import _numbers
from latens.cli._series import MISSING_SYMBOLS, Series
from latens.text._columns import (
    ID_NAMES,
    LABEL_NAMES,
    TEXT_NAMES,
    Table,
    find_column,
    listed,
    normal_name,
)
from latens.text._csv_tables import read_delimited
from latens.text._files import split_lines

# Columns with these names say something about the steps, and are seldom the steps themselves.
ROLE_NAMES = ID_NAMES | LABEL_NAMES | {"sequence", "sequence id", "seq", "seq id", "state", "group"}
CLOCK_NAMES = {"", "index", "rownames", "t", "step", "time", "timestamp", "date", "day", "year"}
DATE_OR_TIME = re.compile(r"\d[-/.年]\w+[-/.月]\d|\d:\d\d|\d{4}[-/ ]?[QWM\d]\d|[A-Za-z]{3}.*\d{4}")
SUMMARY_NAMES = {"total", "totals", "grand total", "sum", "average", "mean", "合计", "总计"}
EMPTY_CELLS = re.compile(r'[" ]*([,;\t|][" ]*)+')


def read_table(
    text: str,
    format: str,
    header: bool | None,
    columns: Sequence[str],
    sequence_column: str | None,
    state_column: str | None = None,
) -> Series:
    wanted = {normal_name(name) for name in columns if not name.isdecimal()}
    table = read_delimited(text, format, header is not False, wanted or TEXT_NAMES, "--column")
    if not table.lines:
        raise ValueError("there are no rows of data in it.")
    table = _with_empty_rows(table, split_lines(text))

    def position(option: str, name: str | None) -> int | None:
        return None if name is None else find_column(table, option, name, set())

    owner, labeller = (
        position("--sequence-column", sequence_column),
        position("--state-column", state_column),
    )
    if header is None:
        _check_header(table)
    first_column = table.column(0)
    if (
        normal_name(first_column[-1]).rstrip(":") in SUMMARY_NAMES
        and first_column.count(first_column[-1]) == 1
    ):
        raise ValueError(
            f"line {table.lines[-1]} is a summary, {first_column[-1]!r}, and not a step. Remove it."
        )
    chosen = [index for name in columns if (index := position("--column", name)) is not None]
    chosen = chosen or _observed_columns(table, but=(owner, labeller))

    names, lengths, rows = ["0"], [len(table.lines)], np.arange(len(table.lines))
    if owner is not None:
        owners = [cell.strip() for cell in table.column(owner)]
        if "" in owners:
            raise ValueError(f"line {table.lines[owners.index('')]} does not name its sequence.")
        numbers = {name: number for number, name in enumerate(dict.fromkeys(owners))}
        sequences = np.array([numbers[name] for name in owners])
        names, lengths, rows = (
            list(numbers),
            np.bincount(sequences).tolist(),
            np.argsort(sequences, kind="stable"),
        )

    def cells(index: int) -> list[str]:
        column = table.column(index)
        return [column[row].strip() for row in rows.tolist()]

    series = Series(
        names, lengths, list(map(cells, chosen)), lambda step: f"line {table.lines[rows[step]]}"
    )
    series.column_names = [table.names[index].strip() for index in chosen]
    series.missing_symbols, series.file_order = MISSING_SYMBOLS, np.argsort(rows)
    series.sequence_column = None if owner is None else table.names[owner]
    if len(chosen) > 1 or _numbers.is_numeric(series.columns[0]):
        series.family = "gaussian"
    if labeller is not None:
        series.states = _numbers.parse(cells(labeller), series.place)
    return series


def _with_empty_rows(table: Table, lines: list[str]) -> Table:
    """Restores the rows of empty cells among the others: each is a step that was not observed."""
    skipped = [line for a, b in itertools.pairwise(table.lines) for line in range(a + 1, b)]
    if len(table.names) == 1 and (
        blank := [line for line in skipped if not lines[line - 1].strip()]
    ):
        raise ValueError(
            f"line {blank[0]} is blank. Write NA if a value is missing, or remove the line."
        )
    empty = [line for line in skipped if EMPTY_CELLS.fullmatch(lines[line - 1])]
    if not empty:
        return table
    every = sorted([*table.lines, *empty])

    def column(index: int) -> list[str]:
        by_line = dict(zip(table.lines, table.column(index), strict=True))
        return [by_line.get(line, "") for line in every]

    return table._replace(column=column, lines=every)


def _check_header(table: Table) -> None:
    is_numbering = len(table.names) > 1 and [name for name in table.names if name] in (
        [str(index) for index in range(count)] for count in (len(table.names), len(table.names) - 1)
    )
    for index, name in enumerate(table.names):
        if (
            name
            and not is_numbering
            and (_numbers.is_numeric([name]) or name in table.column(index))
        ):
            raise ValueError(
                f"its first row has {name!r:.40}, and may be data and not a header. "
                "Say which with --no-header or --header."
            )


def _observed_columns(table: Table, but: tuple[int | None, ...]) -> list[int]:
    """Every column but those that only count or date the rows, if that leaves no doubt."""
    left = [
        i for i in range(len(table.names)) if i not in but and any(map(str.strip, table.column(i)))
    ]
    if len(left) > 1:
        left = [index for index in left if not _is_clock(table.names[index], table.column(index))]
        has_role = any(normal_name(table.names[index]) in ROLE_NAMES for index in left)
        is_mixed = len(left) > 1 and not all(_numbers.is_numeric(table.column(i)) for i in left)
        left = [] if has_role or is_mixed else left
    if not left:
        raise ValueError(f"choose the observations with --column, from {listed(table.names)}.")
    return left


def _is_clock(name: str, cells: list[str]) -> bool:
    if normal_name(name) in CLOCK_NAMES:
        return True
    cells = [cell for cell in map(str.strip, cells) if cell]
    if not _numbers.is_numeric(cells):
        return all(map(DATE_OR_TIME.search, cells))
    counts = [int(cell) for cell in cells if cell.isdecimal()]
    return len(counts) == len(cells) > 4 and all(a < b for a, b in itertools.pairwise(counts))
