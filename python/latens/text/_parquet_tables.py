"""Parquet as named columns."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from latens._extras import optional
from latens.text._columns import Table

ROWS_AT_A_TIME = 4096
BUFFER_BYTES = 1 << 20


def parquet_tables(path: Path) -> Iterator[Table]:
    arrow = optional("pyarrow", "latens[parquet]")
    parquet = optional("pyarrow.parquet", "latens[parquet]")
    with path.open("rb") as file:
        try:
            reader = parquet.ParquetFile(file, buffer_size=BUFFER_BYTES, pre_buffer=False)
            for batch in reader.iter_batches(ROWS_AT_A_TIME, use_threads=False):
                yield Table(batch.schema.names, partial(_column, batch))
        except (arrow.ArrowException, OSError) as error:
            raise ValueError(f"it is not a Parquet file, or is damaged: {error}") from None


def _column(batch: Any, index: int) -> list[Any]:
    cells: list[Any] = batch.column(index).to_pylist()
    return cells
