"""Sequences as they stand in a file, and files of tokens and FASTA."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latens._types import Floats, Integers
from latens.cli import _numbers
from latens.cli._output import note
from latens.hmm import _symbols
from latens.hmm._sequences import Matrix
from latens.text._files import split_lines

# The letters by which IUPAC leaves a base or an amino acid open, and the signs for a gap.
OPEN_BASES, OPEN_RESIDUES = "NRYSWKMBDHV-.", "X-."
MISSING_SYMBOLS = ("", "NA", "N/A", "NaN", "nan")
SMALL_NUMBER = re.compile("0|[1-9][0-9]{0,3}")


@dataclass
class Series:
    """Steps with each sequence's side by side. A column of single characters may be one string."""

    names: list[str]
    lengths: list[int]
    columns: Sequence[Sequence[str]]
    # Where a step stands in the file.
    place: Callable[[int], str]
    # The family of model that suits the file, unless the user names one.
    family: str = "categorical"
    missing_symbols: Sequence[str] = ()
    column_names: list[str] = field(default_factory=list)
    sequence_column: str | None = None
    states: Floats | None = None
    # For each row of the file, its step. None if they are in the same order.
    file_order: Integers | None = None

    def numbers(self) -> Floats:
        names = [f", column {name!r:.40}," for name in self.column_names] or [""]
        return np.column_stack(
            [self._numbers(*pair) for pair in zip(self.columns, names, strict=True)]
        )

    def _numbers(self, cells: Sequence[str], name: str) -> Floats:
        numbers = _numbers.parse(cells, lambda step: self.place(step) + name)
        if (is_infinite := np.isinf(numbers)).any():
            place = self.place(int(is_infinite.argmax())) + name
            raise ValueError(f"{place} is infinite. Write NA if the value is missing.")
        return numbers

    def symbols(self, alphabet: Any = None) -> tuple[Matrix, list[str]]:
        """Each step's position in the alphabet, and that alphabet: the file's, if none is given."""
        if len(self.columns) > 1:
            raise ValueError("A categorical model takes one column. Choose it with --column.")
        [cells] = self.columns
        found = set(cells)
        if alphabet is None:
            alphabet = _alphabet(found.difference(self.missing_symbols))
        known = list(map(str, alphabet))
        if strangers := found.difference(known, self.missing_symbols):
            step = min(map(cells.index, list(strangers)[:100]))
            raise ValueError(
                f"{self.place(step)} has {cells[step]!r:.40}, which the model has not seen."
            )
        column = _symbols.as_column(
            cells if isinstance(cells, str) else np.array(cells, object), None
        )
        gaps = sorted(found.difference(known))
        codes = _symbols.encode(column, known + gaps)
        return np.where(codes < len(known), codes, np.nan) if gaps else codes, known


def _alphabet(symbols: set[str]) -> list[str]:
    """Small whole numbers take their own positions, so that Python can give them as numbers."""
    if symbols and all(map(SMALL_NUMBER.fullmatch, symbols)):
        return list(map(str, range(max(map(int, symbols)) + 1)))
    return sorted(symbols)


def read_tokens(text: str) -> Series:
    """A sequence on each line. If no line has two tokens, a sequence between blank lines."""
    lines = [(number, line.split()) for number, line in enumerate(split_lines(text), 1)]
    if all(len(tokens) <= 1 for _, tokens in lines):
        runs = itertools.groupby(lines, lambda line: bool(line[1]))
        lengths = [len(list(run)) for is_filled, run in runs if is_filled]
    else:
        lengths = [len(tokens) for _, tokens in lines if tokens]
    cells = [token for _, tokens in lines for token in tokens]
    series = _numbered(lengths, cells, lines)
    if _numbers.is_numeric(cells):
        series.missing_symbols = MISSING_SYMBOLS
        if any("," in cell for cell in cells):
            raise ValueError(
                "its numbers have commas. Use decimal points or, for a table, --format csv."
            )
        if any("." in cell or "e" in cell.lower() for cell in cells):
            series.family = "gaussian"
        if series.family == "gaussian" and len(lengths) > max(lengths) == min(lengths) > 1:
            note("Each line is read as a sequence. If each is a step, save the file as CSV.")
    return series


def read_characters(text: str) -> Series:
    """A sequence on each line, with a step for each character."""
    lines = list(enumerate(split_lines(text), 1))
    return _numbered([len(line) for _, line in lines if line], text.replace("\n", ""), lines)


def read_fasta(text: str) -> Series:
    preamble, *records = re.sub(r"(?m)^;.*", "", "\n" + text.lstrip()).split("\n>")
    if preamble.strip():
        raise ValueError(
            "it does not begin with a FASTA header, which is a line that starts with >."
        )
    names, sequences = [], []
    for index, record in enumerate(records):
        header, _, body = record.partition("\n")
        names.append(next(iter(header.split()), str(index)))
        sequences.append("".join(body.split()).upper())
        if not sequences[-1]:
            raise ValueError(f"the record {names[-1]!r:.40} has no sequence.")
        if stray := re.search(r"[^A-Z*.-]", sequences[-1]):
            raise ValueError(
                f"the record {names[-1]!r:.40} has {stray[0]!r}, which is not a letter of FASTA."
            )
    letters, lengths = "".join(sequences), list(map(len, sequences))
    is_nucleic = not any(letter in letters for letter in "EFILPQ")

    def place(step: int) -> str:
        index, position = _locate(lengths, step)
        return f"position {position + 1} of {names[index]!r:.40}"

    open_letters = OPEN_BASES if is_nucleic else OPEN_RESIDUES
    return Series(names, lengths, [letters], place, missing_symbols=list(open_letters))


def _numbered(
    lengths: list[int], cells: Sequence[str], lines: Sequence[tuple[int, Sequence[str]]]
) -> Series:
    def place(step: int) -> str:
        return f"line {lines[_locate([len(line) for _, line in lines], step)[0]][0]}"

    return Series(list(map(str, range(len(lengths)))), lengths, [cells], place)


def _locate(lengths: list[int], step: int) -> tuple[int, int]:
    """The run that holds `step`, and its position there."""
    index = int(np.searchsorted(np.cumsum(lengths), step, side="right"))
    return index, step - sum(lengths[:index])
