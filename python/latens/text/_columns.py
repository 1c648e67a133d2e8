"""Which columns of a table hold the text, the label and the id."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from latens.text._corpus import Corpus

TEXT_NAMES = {"text", "texts", "content", "body", "document", "文本", "内容", "正文"}
LABEL_NAMES = {"label", "labels", "category", "class", "标签", "类别"}
ID_NAMES = {"id", "doc id", "document id"}
# One column is the prose if it has this many times the letters of any other.
PROSE_RATIO = 3
# Cells with no more letters than this, on average, may be tags or file names.
TAG_LETTERS = 12
SAMPLE_SIZE = 200


class EmptyError(ValueError):
    """A file has no documents."""


class Table(NamedTuple):
    names: list[str]
    column: Callable[[int], list[Any]]
    # The names came from a first row, which could in truth be a document.
    may_lack_header: bool = False
    # The line on which each row starts, if the file is CSV or TSV.
    lines: Sequence[int] = ()


def normal_name(name: str) -> str:
    return name.strip().casefold().replace("_", " ")


def text_names(text_column: str | int | None) -> set[str]:
    """The names that the column of text may have."""
    is_name = isinstance(text_column, str) and not text_column.isdecimal()
    return {normal_name(str(text_column))} if is_name else TEXT_NAMES


def to_corpora(
    tables: Iterable[Table],
    text: str | int | None,
    label: str | int | None,
    identifier: str | int | None,
) -> Iterator[Corpus]:
    """The first of a file's tables decides which columns are read from them all."""
    filled = (table for table in tables if table.names and table.column(0))
    if (table := next(filled, None)) is None:
        raise EmptyError("there are no documents in it.")
    texts = find_column(table, "text_column", text, TEXT_NAMES)
    labels = find_column(table, "label_column", label, LABEL_NAMES)
    ids = find_column(table, "id_column", identifier, ID_NAMES)
    if text is None or texts is None:
        texts = _prose(table, named=texts)
    first, are_tokens = 0, _are_tokens(table.column(texts))
    for part in itertools.chain([table], filled):
        yield (
            corpus := Corpus(
                text_column=part.names[texts],
                texts=_documents(part.column(texts), first, are_tokens),
                labels=None if labels is None else _names(part.column(labels)),
                ids=None if ids is None else _names(part.column(ids)),
            )
        )
        first += len(corpus)


def find_column(table: Table, option: str, given: str | int | None, usual: set[str]) -> int | None:
    """The position of the column that was asked for, or else of the one with a usual name."""
    names = table.names
    if isinstance(given, str) and names.count(given) == 1:
        return names.index(given)
    wanted = usual if given is None else {normal_name(str(given))}
    found = [index for index, name in enumerate(names) if normal_name(name) in wanted]
    if given is not None and (isinstance(given, int) or not found):
        if str(given).isdecimal() and int(given) < len(names):
            return int(given)
        raise ValueError(
            f"{given!r} is not among its columns: {listed(names)}. See {_both_ways(option)}."
        )
    if len(found) > 1 and (given is not None or usual is TEXT_NAMES):
        raise _ambiguous(option, [names[index] for index in found])
    return found[0] if len(found) == 1 else None


def _prose(table: Table, named: int | None) -> int:
    """The column with a usual name, unless its cells are mere tags; or else the wordiest."""
    if named is not None and _mean_letters(table.column(named)) > TAG_LETTERS:
        return named
    letters = [_mean_letters(table.column(index)) for index in range(len(table.names))]
    likely = [index for index, mean in enumerate(letters) if mean * PROSE_RATIO > max(letters)]
    if named is not None:
        if named in likely or max(letters) <= TAG_LETTERS:
            return named
        likely.insert(0, named)
    if not likely:
        raise ValueError(f"none of its columns holds text: {listed(table.names)}.")
    if len(likely) > 1:
        raise _ambiguous("text_column", [table.names[index] for index in likely])
    if table.may_lack_header:
        _check_header(table, likely[0], letters[likely[0]])
    return likely[0]


def _check_header(table: Table, prose: int, letters: float) -> None:
    """Refuses to take for names a row that looks like a document, or that stands above them."""
    first_cells = [table.column(index)[:SAMPLE_SIZE] for index in range(len(table.names))]
    if any(normal_name(cell) in TEXT_NAMES for cell in first_cells[prose][:10]):
        raise ValueError("its header may be below a title. Name the text_column (--text-column).")
    if (LABEL_NAMES | ID_NAMES).intersection(map(normal_name, table.names)):
        return
    name = table.names[prose]
    is_wordy = len(normal_name(name).split()) > 3 or not name.isascii()
    recurs = any(
        name in cells or name.isdecimal()
        for name, cells in zip(table.names, first_cells, strict=True)
        if name
    )
    if recurs or (is_wordy and 3 * len(name) > min(letters, 60)):
        raise ValueError(
            f"its first row, {name!r:.40}, may be a document and not a header. Say so with "
            "header=False (--no-header), or name the column with text_column (--text-column)."
        )


def _mean_letters(column: list[Any]) -> float:
    sample = column[:: len(column) // SAMPLE_SIZE + 1]
    texts = (str(cell)[:1000] for cell in sample if isinstance(cell, str | list))
    return sum(sum(map(str.isalpha, text)) for text in texts) / len(sample)


def _are_tokens(column: list[Any]) -> bool:
    return all(isinstance(cell, list | None) for cell in column) and any(column)


def _documents(column: list[Any], first: int, are_tokens: bool) -> list[Any]:
    """Texts or lists of tokens. A missing one is an empty document."""
    for position, cell in enumerate(column, first + 1):
        if (
            not isinstance(cell, list | None)
            if are_tokens
            else isinstance(cell, list | dict | bytes)
        ):
            kind = "list of tokens" if are_tokens else "string"
            raise ValueError(f"the text of record {position} is {cell!r:.40}, not a {kind}.")
    return [cell or [] for cell in column] if are_tokens else list(map(_as_text, column))


def _names(column: list[Any]) -> list[str]:
    return [_as_text(cell).strip() for cell in column]


def _as_text(cell: object) -> str:
    is_missing = cell is None or cell != cell  # NaN, which Python's own JSON writer allows
    return "" if is_missing else str(cell)


def _ambiguous(option: str, names: list[str]) -> ValueError:
    return ValueError(
        f"several columns could be meant: {listed(names)}. Choose with {_both_ways(option)}."
    )


def _both_ways(option: str) -> str:
    return option if option.startswith("--") else f"{option} (--{option.replace('_', '-')})"


def listed(names: list[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:20]) + ", …" * (len(names) > 20)
