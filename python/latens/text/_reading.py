"""Finds out what kind of corpus a path holds, and reads it."""

import itertools
import math
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict, Unpack

from latens._checks import one_of
from latens._types import AnyPath
from latens.text._columns import EmptyError, text_names, to_corpora
from latens.text._corpus import Corpus, concatenate
from latens.text._csv_tables import delimited_tables
from latens.text._files import WHOLE, Chunk, plain_name, read_chunks, split_lines
from latens.text._folders import read_folder
from latens.text._json_tables import json_tables
from latens.text._parquet_tables import parquet_tables
from latens.text._paths import expand, is_mark, natural_order, visible_files

PART_BYTES = 1 << 24
TABLES = ("jsonl", "csv", "tsv", "xlsx", "parquet")
COUNTS = ("ldac", "uci", "mm")
BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".parquet": "parquet",
    ".pq": "parquet",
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


class Options(TypedDict, total=False):
    text_column: str | int | None
    label_column: str | int | None
    id_column: str | int | None
    encoding: str | None
    format: str | None
    header: bool
    vocabulary: AnyPath | None


def read_corpus(path: AnyPath | Iterable[AnyPath], **options: Unpack[Options]) -> Corpus:
    """Read a folder of text files, or files of documents, gzipped or not.

    Parameters
    ----------
    path : a path, a pattern such as "news/*.csv", or a list of either
    text_column, label_column, id_column : str or int, optional
        For tables: a name, or a position counted from 0. By default the usual
        names are looked for, and text is otherwise the one column that holds prose.
    encoding : str, optional
        Detected by default.
    format : {"lines", "jsonl", "csv", "tsv", "xlsx", "parquet", "ldac", "uci", "mm"}, optional
        By default the file's suffix decides or, failing that, its first lines.
    header : bool
        Whether a CSV, TSV or Excel table has a row of column names.
    vocabulary : path, optional
        For counts: the words, one a line. By default it is looked for beside the file.
    """
    return concatenate(list(scan_corpus(path, **options).parts(WHOLE)))


def scan_corpus(path: AnyPath | Iterable[AnyPath], **options: Unpack[Options]) -> "CorpusFiles":
    """Like `read_corpus`, for a corpus of any size: the result reads one part at a time."""
    paths = []
    for pattern in [path] if isinstance(path, str | os.PathLike) else path:
        # A path that matches nothing fails when it is read, which may be on another machine.
        paths += expand(pattern) or [Path(pattern)]
    if not paths:
        raise ValueError("path is an empty list. Give at least one file.")
    return CorpusFiles(paths, **options)


@dataclass(frozen=True)
class CorpusFiles:
    """Iterating gives a `Corpus` for each part of each file."""

    paths: list[Path]
    text_column: str | int | None = None
    label_column: str | int | None = None
    id_column: str | int | None = None
    encoding: str | None = None
    format: str | None = None
    header: bool = True
    vocabulary: AnyPath | None = None
    # Whether these are only some of the corpus's files, which may then be empty.
    is_partial: bool = False

    def __iter__(self) -> Iterator[Corpus]:
        return self.parts(PART_BYTES)

    def parts(self, size: int) -> Iterator[Corpus]:
        """Among several files, an empty one is passed over."""
        paths, empty = self._files(), []
        for path in paths:
            try:
                yield from (
                    self._read_folder(path, size) if path.is_dir() else self._read_file(path, size)
                )
            except EmptyError as error:
                empty.append(error)
        if len(empty) == len(paths) and not self.is_partial:
            raise empty[0]

    def by_file(self) -> list["CorpusFiles"]:
        """With absolute paths, since another process may be in another folder."""
        words = None if self.vocabulary is None else Path(self.vocabulary).absolute()
        whole = replace(self, vocabulary=words, is_partial=True)
        return [replace(whole, paths=[path.absolute()]) for path in self._files()]

    def _files(self) -> list[Path]:
        return [file for path in self.paths for file in _tables_or_itself(path)]

    def _read_folder(self, path: Path, size: int) -> Iterator[Corpus]:
        self._check_options(path, "folder")
        return read_folder(path, self.encoding, math.inf if size == WHOLE else size)

    def _read_file(self, path: Path, size: int) -> Iterator[Corpus]:
        format = self.format or BY_SUFFIX.get(plain_name(path).suffix.lower())
        chunks = read_chunks(path, self.encoding, size)
        if format != "parquet":
            first = next(chunks)
            if first.is_last and (not first.text or first.text.isspace()):
                raise EmptyError(f"{path} is empty.")
            by_content = (
                name for name, pattern in BY_BEGINNING.items() if pattern.match(first.text)
            )
            format, chunks = format or next(by_content, "lines"), itertools.chain([first], chunks)
        self._check_options(path, one_of("format", format, ("lines", *TABLES, *COUNTS)))
        try:
            yield from self._parse(path, format, chunks)
        except ValueError as error:
            raise (EmptyError if isinstance(error, EmptyError) else ValueError)(
                error if str(error).startswith(str(path)) else f"{path}: {error}"
            ) from None

    def _parse(self, path: Path, format: str, chunks: Iterator[Chunk]) -> Iterator[Corpus]:
        if format in COUNTS:
            from latens.text._count_files import read_counts

            return read_counts(path, chunks, format, self.vocabulary, self.encoding)
        if format == "lines":
            texts = (text.rstrip() if is_last else text for text, _, is_last in chunks)
            return (Corpus(texts=split_lines(text)) for text in texts)
        if format == "parquet":
            tables = parquet_tables(path)
        elif format == "jsonl":
            tables = json_tables(chunks, text_names(self.text_column))
        else:
            tables = delimited_tables(chunks, format, self.header, text_names(self.text_column))
        return to_corpora(tables, self.text_column, self.label_column, self.id_column)

    def _check_options(self, path: Path, format: str) -> None:
        if format not in TABLES and {self.text_column, self.label_column, self.id_column} != {None}:
            raise ValueError(
                f"{path} is read as {format}, which has no columns. Name its format (--format)."
            )
        if format not in COUNTS and self.vocabulary is not None:
            raise ValueError(f"{path} is read as {format}, and only counts take a vocabulary.")


def _tables_or_itself(path: Path) -> list[Path]:
    """A folder that has only tables is one table in parts, and not a document a file."""
    found = []
    for file in itertools.filterfalse(is_mark, visible_files(path) if path.is_dir() else ()):
        if BY_SUFFIX.get(plain_name(file).suffix.lower()) not in TABLES:
            return [path]
        found.append(file)
    return sorted(found, key=natural_order) or [path]
