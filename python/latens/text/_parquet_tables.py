"""Parquet as named columns."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from latens._extras import optional
from latens.text._columns import Table

ROWS_AT_A_TIME, BYTES_AT_A_TIME = 4096, 1 << 24
BUFFER_BYTES = 1 << 20


def parquet_tables(path: Path) -> Iterator[Table]:
    arrow = optional("pyarrow", "latens[parquet]")
    parquet = optional("pyarrow.parquet", "latens[parquet]")
    with path.open("rb") as file:
        try:
            reader = parquet.ParquetFile(file, buffer_size=BUFFER_BYTES, pre_buffer=False)
            groups = map(reader.metadata.row_group, range(reader.metadata.num_row_groups))
            row_bytes = max((g.total_byte_size // (g.num_rows or 1) for g in groups), default=0)
            rows = min(BYTES_AT_A_TIME // (row_bytes + 1) + 1, ROWS_AT_A_TIME)
            for batch in reader.iter_batches(rows, use_threads=False):
                yield Table(batch.schema.names, partial(_column, batch))
        except (arrow.ArrowException, OSError) as error:
            raise ValueError(f"it is not a Parquet file, or is damaged: {error}") from None


def _column(batch: Any, index: int) -> list[Any]:
    cells: list[Any] = batch.column(index).to_pylist()
    return cells
