"""Documents' topic shares as a table. It comes in parts, each of ids and their shares."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from latens._checks import one_of
from latens._extras import optional
from latens._printing import spreadsheet_cell
from latens._types import Floats

Parts: TypeAlias = Iterable[tuple[Sequence[str], Floats]]

ROWS_AT_A_TIME = 4096


def csv_text(parts: Parts) -> Iterator[str]:
    """Nothing comes before the first part is ready, so a file that cannot be read gives nothing."""
    for number, (ids, shares) in enumerate(parts):
        if not number:
            yield ",".join(_titles(shares)) + "\n"
        for first in range(0, len(ids), ROWS_AT_A_TIME):
            some, text = slice(first, first + ROWS_AT_A_TIME), io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(
                [spreadsheet_cell(str(name)), topic, *row]
                for name, topic, row in rows(ids[some], shares[some])
            )
            yield text.getvalue()


def rows(ids: Sequence[str], shares: Floats) -> Iterator[tuple[str, int, list[float]]]:
    """Each document's id, largest topic and rounded shares."""
    rounded = (row.tolist() for row in shares.round(6))
    return zip(ids, shares.argmax(axis=1).tolist(), rounded, strict=True)


def frame(library: str, parts: Parts) -> Any:
    module = optional(one_of("library", library, ("pandas", "polars")), library)
    ids, blocks = zip(*parts, strict=True)
    shares = np.concatenate(blocks)
    columns = [[name for part in ids for name in part], shares.argmax(axis=1), *shares.T]
    return module.DataFrame(dict(zip(_titles(shares), columns, strict=True)))


def _titles(shares: Floats) -> list[str]:
    return ["id", "topic", *(f"topic_{topic}" for topic in range(shares.shape[1]))]
