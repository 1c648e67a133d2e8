"""JSON Lines, or one JSON array, as named columns."""

import json
from typing import Any

from latens.text._columns import Table, normal_name
from latens.text._files import split_lines

DECODER = json.JSONDecoder(strict=False)  # allows tabs inside strings


def read_json(text: str, text_names: set[str]) -> Table:
    """A record is an object, a string or a list of tokens."""
    lines = [
        (n, line) for n, line in enumerate(split_lines(text), 1) if line and not line.isspace()
    ]
    first = lines[0][1].strip()
    is_array = first.startswith("[") and (len(lines) == 1 or not first.endswith("]"))
    values = _decode(1, text) if is_array else [_decode(*line) for line in lines]
    records = [{"text": value} if isinstance(value, str | list) else value for value in values]
    for position, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(f"record {position} is {record!r:.40}, not an object or a string.")
    names = list(dict.fromkeys(name for record in records for name in record))
    if len(records) == 1 and not is_array and not _is_one_document(records[0], text_names):
        raise ValueError(
            "it holds a single object, which may be a whole table. Write one object a document, "
            "or name this one's text with text_column (--text-column)."
        )
    return Table(names, lambda index: [record.get(names[index]) for record in records])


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
