"""Numbers as spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from latens._types import Floats

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"})
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
POINT_GROUPED = re.compile(r"\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*")
DECIMAL_COMMA = re.compile(r"[+-]?\d+(\.\d{3})*,\d+([eE][+-]?\d+)?")
GROUP_MARK = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
SAMPLE_SIZE = 500


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether most cells are numbers. A slip in one must not turn the rest into symbols."""
    present = [cell for cell in cells if not is_missing(cell)]
    sample = present[:: len(present) // SAMPLE_SIZE + 1]
    return 2 * sum(_float(_plain(cell).replace(",", "")) is not None for cell in sample) > len(
        sample
    )


def parse(cells: Sequence[str], place: Callable[[int], str]) -> Floats:
    """The numbers, with NaN for what is missing. `place` names a cell's position for an error."""
    try:
        numbers = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        numbers = _respelled(cells, place)
    _check_points(cells, place)
    return numbers


def _check_points(cells: Sequence[str], place: Callable[[int], str]) -> None:
    """A program that writes 1.200 as a decimal writes 950.000, and never 950."""
    with_point = (index for index, cell in enumerate(cells) if "." in cell)
    if (first := next(with_point, None)) is None or not POINT_GROUPED.fullmatch(cells[first]):
        return
    points = [first, *with_point]
    if (
        all(POINT_GROUPED.fullmatch(cells[index]) for index in points)
        and any(cells[index].rstrip().endswith("0") for index in points)
        and any(cell.strip().lstrip("+-").isdecimal() and int(cell) for cell in cells)
    ):
        raise ValueError(
            f"{place(first)} has {cells[first]!r}, whose point could mark decimals or thousands. "
            "Write numbers with no grouping."
        )


def _respelled(cells: Sequence[str], place: Callable[[int], str]) -> Floats:
    plain = list(map(_plain, cells))
    respell = _spelling(plain, place)
    numbers = [math.nan if is_missing(cell) else _float(respell(cell)) for cell in plain]
    if None in numbers:
        index = numbers.index(None)
        raise ValueError(f"{place(index)} has {cells[index]!r:.40}, which is not a number.")
    return np.array(numbers, np.float64)


def _plain(cell: str) -> str:
    """In ASCII, without the spaces or apostrophes that group thousands."""
    return GROUP_MARK.sub("", unicodedata.normalize("NFKC", cell).strip().replace("−", "-"))


def _spelling(cells: Sequence[str], place: Callable[[int], str]) -> Callable[[str], str]:
    """What a comma means is decided once for a column."""
    with_comma = [cell for cell in cells if "," in cell]
    has_point = any("." in cell and "," not in cell for cell in cells)
    may_group = all(map(GROUPED.fullmatch, with_comma))
    may_be_decimal = all(map(DECIMAL_COMMA.fullmatch, with_comma)) and not has_point
    if with_comma and may_group and may_be_decimal:
        index = next(index for index, cell in enumerate(cells) if "," in cell)
        raise ValueError(
            f"{place(index)} has {cells[index]!r}, whose comma could mark decimals or thousands. "
            "Write numbers with a decimal point and no grouping."
        )
    if may_group:
        return lambda cell: cell.replace(",", "")
    return (lambda cell: cell.replace(".", "").replace(",", ".")) if may_be_decimal else str


def _float(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None
