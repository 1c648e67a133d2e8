"""Finds out what kind of corpus a path holds, and reads it."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from latens._checks import one_of
from latens._types import AnyPath
from latens.text._columns import text_names, to_corpus
from latens.text._corpus import Corpus
from latens.text._csv_tables import read_delimited
from latens.text._files import NotTextError, plain_name, read_text, split_lines
from latens.text._json_tables import read_json

TABLES = ("jsonl", "csv", "tsv")
COUNTS = ("ldac", "uci", "mm")
BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".ldac": "ldac",
    ".lda-c": "ldac",
    ".mtx": "mm",
    ".mm": "mm",
}
# For files named .txt, .dat or nothing at all.
BY_BEGINNING = {
    "mm": re.compile(r"\s*%%MatrixMarket", re.IGNORECASE),
    "uci": re.compile(r"\s*(\d+[ \t]*\n\s*){3}\d+[ \t]+\d+[ \t]+[\d.]+[ \t]*(\n|$)"),
    "ldac": re.compile(r"\s*(0[ \t]*\n\s*)*\d+([ \t]+\d+:[\d.]+)+[ \t]*(\n|$)"),
    "jsonl": re.compile(r'\s*\{\s*"[^"\n]*"\s*:'),
}


def read_corpus(
    path: AnyPath,
    *,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    id_column: str | int | None = None,
    encoding: str | None = None,
    format: str | None = None,
    header: bool = True,
    vocabulary: AnyPath | None = None,
) -> Corpus:
    """Read a folder of text files, or one file of documents, gzipped or not.

    Parameters
    ----------
    text_column, label_column, id_column : str or int, optional
        For JSON Lines, CSV and TSV: a name, or a position counted from 0. By default the usual
        names are looked for, and text is otherwise the one column that holds prose.
    encoding : str, optional
        Detected by default.
    format : {"lines", "jsonl", "csv", "tsv", "ldac", "uci", "mm"}, optional
        By default the file's suffix decides or, failing that, its first lines.
    header : bool
        Whether a CSV or TSV file has a row of column names.
    vocabulary : path, optional
        For counts: the words, one a line. By default it is looked for beside the file.
    """
    path = Path(path)
    if path.is_dir():
        format, text = "folder", ""
    else:
        text = read_text(path, encoding)
        format = one_of("format", format or _format_of(path, text), ("lines", *TABLES, *COUNTS))
    columns = text_column, label_column, id_column
    if format not in TABLES and columns != (None, None, None):
        raise ValueError(f"{path} is read as {format}, which has no columns. Name its format.")
    if format not in COUNTS and vocabulary is not None:
        raise ValueError(f"{path} is read as {format}, and only counts take a vocabulary.")

    if format == "folder":
        return _read_folder(path, encoding)
    if not text or text.isspace():
        raise ValueError(f"{path} is empty.")
    try:
        if format in COUNTS:
            from latens.text._count_files import read_counts

            return read_counts(path, text, format, vocabulary, encoding)
        if format == "lines":
            return Corpus(texts=split_lines(text.rstrip()))
        if format == "jsonl":
            return to_corpus(read_json(text, text_names(text_column)), *columns)
        return to_corpus(read_delimited(text, format, header, text_names(text_column)), *columns)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _format_of(path: Path, text: str) -> str:
    by_content = (format for format, pattern in BY_BEGINNING.items() if pattern.match(text))
    return BY_SUFFIX.get(plain_name(path).suffix.lower()) or next(by_content, "lines")


def _read_folder(folder: Path, encoding: str | None) -> Corpus:
    """One document a file. If every file is in a subfolder, that is its label."""
    texts, names, skipped = [], [], []
    for name in sorted(file.relative_to(folder).parts for file in _visible_files(folder, set())):
        try:
            texts.append(read_text(folder.joinpath(*name), encoding))
            names.append(name)
        except NotTextError:
            skipped.append("/".join(name))
    if not texts:
        raise ValueError(f"{folder} holds no text files.")
    if skipped:
        message = f"Skipped {len(skipped)} file(s) in {folder} that are not text: {skipped[:3]}"
        warnings.warn(message, stacklevel=3)
    labels = [name[0] for name in names] if all(len(name) > 1 for name in names) else None
    return Corpus(texts=texts, ids=["/".join(name) for name in names], labels=labels)


def _visible_files(folder: Path, ancestors: set[Path]) -> Iterator[Path]:
    """Follows links to folders, except those that lead in a circle."""
    if folder.resolve() in ancestors:
        return
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _visible_files(path, ancestors | {folder.resolve()})
        elif path.is_file():
            yield path
