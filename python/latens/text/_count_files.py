"""Corpora that come as counts: LDA-C, UCI bag of words and Matrix Market."""

import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.io
from scipy import sparse

from latens._types import AnyPath, Floats
from latens.text._corpus import Corpus
from latens.text._files import Chunk, plain_name, read_text, rest_of, split_lines

# A header can declare any size, and memory is set aside for each document and word.
MAX_DIMENSION = 10**8
LDAC_LINE = re.compile(r"\s*(\d+)((?:\s+\d+:[^\s:]+)*+)\s*")
GENERAL_COORDINATES = re.compile(
    r"\s*(%%MatrixMarket\s+matrix\s+coordinate\s+\w+\s+general)\s*+(?:%.*\s*+)*+(\d+\s+\d+)\s+(\d+)",
    re.IGNORECASE,
)
FILLED_LINE = re.compile(r"(?m)^[ \t]*\S")


class Entries(NamedTuple):
    """Some of a file's entries, and the shape that it declares."""

    documents: Any
    words: Any
    values: Floats
    shape: tuple[int, int]


def read_counts(
    path: Path,
    chunks: Iterator[Chunk],
    format: str,
    vocabulary: AnyPath | None,
    encoding: str | None,
) -> Iterator[Corpus]:
    words_path = _vocabulary_beside(path) if vocabulary is None else Path(vocabulary)
    words = None
    if words_path is not None:
        words = [line.strip() for line in split_lines(read_text(words_path, encoding).rstrip())]
    matrices: Iterator[Any]
    if format == "ldac":
        matrices = (_matrix(_checked(_ldac(chunk), 0)) for chunk in chunks)
    else:
        matrices = _by_document(_uci(chunks) if format == "uci" else _matrix_market(chunks))
    for counts in matrices:
        if (counts.data == np.floor(counts.data)).all() and counts.data.sum() < 2**53:
            counts = counts.astype(np.int64)
        try:
            yield _with_words(counts, words, format)
        except ValueError as error:
            raise ValueError(f"{words_path} does not go with it. {error}") from None


def _with_words(counts: Any, words: list[str] | None, format: str) -> Corpus:
    if words is None:
        return Corpus(counts=counts)
    # LDA-C does not declare its words, and the last ones may be unused.
    if format == "ldac" and len(words) > counts.shape[1]:
        counts.resize(counts.shape[0], len(words))
    # The KOS corpus, for one, is published with a word to spare at the end.
    if format == "uci" and len(words) == counts.shape[1] + 1:
        words = words[:-1]
    return Corpus(counts=counts, vocabulary=words)


def _vocabulary_beside(path: Path) -> Path | None:
    name = plain_name(path)
    stem = name.stem.removeprefix("docword.")
    usual = f"{name.name}.vocab", f"{stem}.vocab", f"{stem}.vocab.txt", f"vocab.{stem}.txt"
    candidates = (path.with_name(name + gz) for name in (*usual, "vocab.txt") for gz in ("", ".gz"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _ldac(chunk: Chunk) -> Entries:
    """A line a document: its number of words, then `word:count` with words from 0."""
    sizes, pairs = [], []
    for number, line in enumerate(split_lines(chunk.text), chunk.first_line):
        if not line.strip():
            continue
        match = LDAC_LINE.fullmatch(line)
        if not match or int(match[1]) != line.count(":"):
            raise ValueError(f"line {number} is not a number N followed by N times word:count.")
        sizes.append(int(match[1]))
        pairs.append(match[2])
    words, values = np.array("".join(pairs).replace(":", " ").split(), float).reshape(-1, 2).T
    documents = np.repeat(np.arange(len(sizes)), sizes)
    return Entries(documents, words, values, (len(sizes), int(min(words.max(initial=0), 1e18)) + 1))


def _uci(chunks: Iterator[Chunk]) -> Iterator[Entries]:
    """The numbers of documents, words and entries, then `document word count` from 1."""
    *declared, body = next(chunks).text.split(maxsplit=3)
    if len(declared) != 3 or not all(map(str.isdecimal, declared)):
        raise ValueError("it does not start with the numbers of documents, words and entries.")
    (n_documents, n_words, n_entries), n_read = map(int, declared), 0
    for text in filter(str.strip, itertools.chain([body], (chunk.text for chunk in chunks))):
        table = np.loadtxt(io.StringIO(text), ndmin=2)
        if table.shape[1] != 3:
            raise ValueError(f"its lines have {table.shape[1]} numbers, and should have 3.")
        n_read += len(table)
        yield Entries(table[:, 0] - 1, table[:, 1] - 1, table[:, 2], (n_documents, n_words))
    _check_length(n_entries, n_read)


def _matrix_market(chunks: Iterator[Chunk]) -> Iterator[Entries]:
    """SciPy reads only whole files, so each chunk is given a header of its own."""
    first = next(chunks)
    header = GENERAL_COORDINATES.match(first.text)
    if first.is_last or not header:
        yield _whole_matrix_market(first.text + rest_of(chunks))
        return
    n_read = 0
    for text in itertools.chain([first.text[header.end() :]], (chunk.text for chunk in chunks)):
        n_lines = len(FILLED_LINE.findall(text))
        n_read += n_lines
        yield _whole_matrix_market(f"{header[1]}\n{header[2]} {n_lines}\n{text}")
    _check_length(int(header[3]), n_read)


def _whole_matrix_market(text: str) -> Entries:
    if "\0" in text:  # which would crash SciPy's parser
        raise ValueError("it has a NUL character, and may be damaged.")
    content = text.strip().encode() + b"\n"
    try:
        n_documents, n_words, n_entries, _, field, _ = scipy.io.mminfo(io.BytesIO(content))
        if n_entries > len(content) or field == "complex":
            raise ValueError(f"it does not hold the {n_entries:,} counts that it declares.")
        matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))
    except OverflowError as error:
        raise ValueError(str(error)) from None
    return Entries(matrix.row, matrix.col, matrix.data.astype(float), (n_documents, n_words))


def _check_length(n_declared: int, n_read: int) -> None:
    if n_declared != n_read:
        raise ValueError(
            f"it declares {n_declared:,} entries, but has {n_read:,}. It may have been cut short."
        )


def _by_document(parts: Iterator[Entries]) -> Iterator[Any]:
    """Runs of whole rows. A file that begins in the order of its documents is not held whole."""
    held: list[Entries] = []
    n_given = n_read = latest = 0
    is_in_order = True
    for part in parts:
        held.append(_checked(part, n_read))
        if (is_late := part.documents < n_given).any():
            raise ValueError(
                f"entry {n_read + is_late.argmax() + 1} goes back to an earlier document. Sort "
                "the entries by document, or read the whole file with read_corpus."
            )
        n_read += len(part.documents)
        is_in_order &= bool((np.diff(part.documents, prepend=latest) >= 0).all())
        latest = part.documents.max(initial=latest)
        if is_in_order and len(held) > 1 and len(part.documents):
            entries, end = _joined(held), int(part.documents[-1])
            cut = np.searchsorted(entries.documents, end)
            yield _matrix(_cut(entries, slice(cut)), n_given, end)
            held, n_given = [_cut(entries, slice(cut, None))], end
    yield _matrix(_joined(held), n_given)


def _joined(parts: list[Entries]) -> Entries:
    documents, words, values = (np.concatenate([part[i] for part in parts]) for i in range(3))
    return Entries(documents, words, values, parts[0].shape)


def _cut(entries: Entries, some: slice) -> Entries:
    return Entries(
        entries.documents[some], entries.words[some], entries.values[some], entries.shape
    )


def _checked(entries: Entries, n_before: int) -> Entries:
    documents, words, values, shape = entries
    if max(shape) > MAX_DIMENSION:
        raise ValueError(
            f"its shape {shape} passes the limit of {MAX_DIMENSION:,} documents or words."
        )
    for kind, numbers, size in ("document", documents, shape[0]), ("word", words, shape[1]):
        is_valid = (numbers >= 0) & (numbers < size) & (numbers == np.floor(numbers))
        if not is_valid.all():
            entry = n_before + is_valid.argmin() + 1
            raise ValueError(f"entry {entry} names a {kind} outside the {size:,} declared.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("it has a count that is negative or not finite.")
    return entries


def _matrix(entries: Entries, first: int = 0, end: int | None = None) -> Any:
    """The rows from `first` to `end`, which hold all the entries."""
    places = entries.documents.astype(int) - first, entries.words.astype(int)
    n_documents, n_words = entries.shape
    return sparse.csr_matrix(
        (entries.values, places), ((n_documents if end is None else end) - first, n_words)
    )
