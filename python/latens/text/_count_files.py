"""Corpora that come as counts: LDA-C, UCI bag of words and Matrix Market."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from scipy import sparse

from latens._types import AnyPath, Floats
from latens.text._corpus import Corpus
from latens.text._files import plain_name, read_text, split_lines

# A header can declare any size, and memory is set aside for each document and word.
MAX_DIMENSION = 10**8
LDAC_LINE = re.compile(r"\s*(\d+)((?:\s+\d+:[^\s:]+)*+)\s*")


def read_counts(
    path: Path, text: str, format: str, vocabulary: AnyPath | None, encoding: str | None
) -> Corpus:
    counts = {"ldac": _ldac, "uci": _uci, "mm": _matrix_market}[format](text)
    if not (np.isfinite(counts.data) & (counts.data >= 0)).all():
        raise ValueError("it has a count that is negative or not finite.")
    if (counts.data == np.floor(counts.data)).all() and counts.data.sum() < 2**53:
        counts = counts.astype(np.int64)
    words_path = _vocabulary_beside(path) if vocabulary is None else Path(vocabulary)
    if words_path is None:
        return Corpus(counts=counts)
    words = [line.strip() for line in split_lines(read_text(words_path, encoding).rstrip())]
    # LDA-C does not declare its words, and the last ones may be unused.
    if format == "ldac" and len(words) > counts.shape[1]:
        counts.resize(counts.shape[0], len(words))
    # The KOS corpus, for one, is published with a word to spare at the end.
    if format == "uci" and len(words) == counts.shape[1] + 1:
        words.pop()
    try:
        return Corpus(counts=counts, vocabulary=words)
    except ValueError as error:
        raise ValueError(f"{words_path} does not go with it. {error}") from None


def _vocabulary_beside(path: Path) -> Path | None:
    name = plain_name(path)
    stem = name.stem.removeprefix("docword.")
    usual = f"{name.name}.vocab", f"{stem}.vocab", f"{stem}.vocab.txt", f"vocab.{stem}.txt"
    candidates = (path.with_name(name + gz) for name in (*usual, "vocab.txt") for gz in ("", ".gz"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _ldac(text: str) -> Any:
    """A line a document: its number of words, then `word:count` with words from 0."""
    sizes, pairs = [], []
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip():
            continue
        match = LDAC_LINE.fullmatch(line)
        if not match or int(match[1]) != line.count(":"):
            raise ValueError(f"line {number} is not a number N followed by N times word:count.")
        sizes.append(int(match[1]))
        pairs.append(match[2])
    words, values = np.array("".join(pairs).replace(":", " ").split(), float).reshape(-1, 2).T
    documents = np.repeat(np.arange(len(sizes)), sizes)
    return _matrix(documents, words, values, (len(sizes), int(min(words.max(initial=0), 1e18)) + 1))


def _uci(text: str) -> Any:
    """The numbers of documents, words and entries, then `document word count` from 1."""
    *declared, entries = text.split(maxsplit=3)
    if len(declared) != 3 or not all(map(str.isdecimal, declared)):
        raise ValueError("it does not start with the numbers of documents, words and entries.")
    n_documents, n_words, n_entries = map(int, declared)
    table = np.loadtxt(io.StringIO(entries), ndmin=2)
    if table.shape != (n_entries, 3):
        raise ValueError(
            f"it declares {n_entries:,} lines of 3 numbers, but has {len(table):,} of "
            f"{table.shape[1]}. It may have been cut short."
        )
    return _matrix(table[:, 0] - 1, table[:, 1] - 1, table[:, 2], (n_documents, n_words))


def _matrix_market(text: str) -> Any:
    content = text.strip().encode() + b"\n"
    try:
        n_documents, n_words, n_entries, _, field, _ = scipy.io.mminfo(io.BytesIO(content))
        if n_entries > len(content) or field == "complex":
            raise ValueError(f"it does not hold the {n_entries:,} counts that it declares.")
        matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))
    except OverflowError as error:
        raise ValueError(str(error)) from None
    return _matrix(matrix.row, matrix.col, matrix.data.astype(float), (n_documents, n_words))


def _matrix(documents: Any, words: Any, values: Floats, shape: tuple[int, int]) -> Any:
    if max(shape) > MAX_DIMENSION:
        raise ValueError(
            f"its shape {shape} passes the limit of {MAX_DIMENSION:,} documents or words."
        )
    for kind, numbers, size in ("document", documents, shape[0]), ("word", words, shape[1]):
        is_valid = (numbers >= 0) & (numbers < size) & (numbers == np.floor(numbers))
        if not is_valid.all():
            entry = is_valid.argmin() + 1
            raise ValueError(f"entry {entry} names a {kind} outside the {size:,} declared.")
    return sparse.csr_matrix((values, (documents.astype(int), words.astype(int))), shape=shape)
