"""JSON Lines, or one JSON array, as named columns."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from latens.text._columns import Table, normal_name
from latens.text._files import Chunk, rest_of, split_lines

DECODER = json.JSONDecoder(strict=False)  # allows tabs inside strings


def json_tables(chunks: Iterator[Chunk], text_names: set[str]) -> Iterator[Table]:
    """A record is an object, a string or a list of tokens. Columns keep their positions."""
    names: dict[str, None] = {}
    n_records = 0
    for text, first_line, is_last in chunks:
        lines = enumerate(split_lines(text), first_line)
        filled = [(n, line) for n, line in lines if line and not line.isspace()]
        if not filled:
            continue
        first, is_alone = filled[0][1].strip(), is_last and len(filled) == 1
        is_array = not n_records and first.startswith("[") and (is_alone or not first.endswith("]"))
        if is_array:
            values = _decode(first_line, text + rest_of(chunks))
        else:
            values = [_decode(*line) for line in filled]
        records = [{"text": value} if isinstance(value, str | list) else value for value in values]
        for position, record in enumerate(records, n_records + 1):
            if not isinstance(record, dict):
                raise ValueError(f"record {position} is {record!r:.40}, not an object or a string.")
        names |= dict.fromkeys(name for record in records for name in record)
        if is_alone and not (n_records or is_array or _is_one_document(records[0], text_names)):
            raise ValueError(
                "it holds a single object, which may be a whole table. Write one object a "
                "document, or name this one's text with text_column (--text-column)."
            )
        n_records += len(records)
        yield Table(list(names), partial(_column, records, list(names)))


def _column(records: list[dict[str, Any]], names: list[str], index: int) -> list[Any]:
    return [record.get(names[index]) for record in records]


def _decode(first_line: int, text: str) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise ValueError(
            f"{place} is not valid JSON ({error.msg}). Write one object a line."
        ) from None
    except RecursionError:
        raise ValueError(f"line {first_line} is nested too deeply.") from None


def _is_one_document(record: dict[str, Any], text_names: set[str]) -> bool:
    return any(
        normal_name(name) in text_names and isinstance(value, str) for name, value in record.items()
    )
