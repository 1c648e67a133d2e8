"""Documents from any source, in batches that depend on the documents alone."""

import itertools
import operator
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from latens._runs import runs
from latens.text._corpus import Corpus, check_alike, concatenate
from latens.text._documents import as_documents, check_collection
from latens.text._paths import expand
from latens.text._reading import scan_corpus

# Sizes are in characters. A token, or a nonzero count, stands for this many.
TOKEN_SIZE = 8
BATCH_SIZE, BATCH_DOCUMENTS = 1 << 24, 1 << 15
# Past either of these a corpus is streamed. Fixed, so that every machine gives the same model.
MEMORY_SIZE, MEMORY_DOCUMENTS = 1 << 27, 1 << 20
READ_AT_A_TIME = 1024


def is_one_batch(texts: Any) -> bool:
    """Whether `texts` are so few that cutting them into batches would only cost time."""
    return (
        type(texts) is list and 0 < len(texts) <= READ_AT_A_TIME and type(texts[0]) in (str, list)
    )


def parts_of(texts: Any) -> Iterator[Corpus]:
    """`texts` is documents, a `Corpus`, an iterable of either, or a path, a pattern or paths."""
    if isinstance(texts, Corpus):
        is_plain = texts.texts is None or type(texts.texts) is list
        yield texts if is_plain else texts._with(texts=as_documents(texts))
    elif isinstance(texts, os.PathLike) or (isinstance(texts, str) and expand(texts)):
        yield from scan_corpus(texts)
    elif isinstance(texts, str):
        raise TypeError(
            "texts must be a collection of documents, or a path, and no file matches "
            f"{texts!r:.80}. Put a single text in a list."
        )
    else:
        check_collection(texts)
        items = iter(texts)
        head = list(itertools.islice(items, 1))
        everything = itertools.chain(head, items)
        if head and isinstance(head[0], Corpus | os.PathLike):
            yield from itertools.chain.from_iterable(map(parts_of, everything))
        elif isinstance(texts, list | tuple) or hasattr(texts, "tolist") or not head:
            yield Corpus(texts=as_documents(texts if isinstance(texts, Sized) else head))
        else:
            yield from _read_ahead(everything)


def batches_of(parts: Iterable[Corpus]) -> Iterator[Corpus]:
    """The same documents give the same batches, however they were parted."""
    waiting: list[Corpus] = []
    sizes: list[NDArray[np.int64]] = []
    size = n_documents = 0
    for part in _alike(parts):
        waiting.append(part)
        sizes.append(sizes_of(part))
        size, n_documents = size + int(sizes[-1].sum()), n_documents + len(part)
        if size > BATCH_SIZE or n_documents > BATCH_DOCUMENTS:
            corpus, joined = concatenate(waiting), np.concatenate(sizes)
            *whole, rest = runs(joined, BATCH_SIZE, BATCH_DOCUMENTS)
            yield from map(corpus._take, whole)
            waiting, sizes = [corpus._take(rest)], [joined[rest]]
            size, n_documents = int(sizes[0].sum()), len(sizes[0])
    if n_documents:
        yield concatenate(waiting)


def whole_or_parts(texts: Any) -> Corpus | Iterator[Corpus]:
    """One corpus if it is small enough to fit in memory, and otherwise its parts as they come."""
    parts, read = training_parts_of(texts), deque[Corpus]()
    size = n_documents = 0
    for part in parts:
        read.append(part)
        size, n_documents = size + int(sizes_of(part).sum()), n_documents + len(part)
        if size > MEMORY_SIZE or n_documents > MEMORY_DOCUMENTS:
            return itertools.chain((read.popleft() for _ in range(len(read))), parts)
    return concatenate(list(read))


def training_parts_of(texts: Any) -> Iterator[Corpus]:
    """`parts_of`, which refuses the names of files. They would make a model too."""

    def is_file(text: object) -> bool:
        return isinstance(text, str) and "." in text[-9:] and os.path.isfile(text)  # noqa: PTH113

    for part in parts_of(texts):
        if part.texts and all(map(is_file, part.texts)):
            raise ValueError(
                f"texts are the names of files, such as {part.texts[0]!r}. To read those, give "
                "pathlib.Path objects or latens.text.scan_corpus(names)."
            )
        yield part


def _read_ahead(documents: Iterator[Any]) -> Iterator[Corpus]:
    some, first, size = [], 0, 0
    for document in documents:
        some.append(document)
        size += operator.length_hint(document)
        if len(some) == READ_AT_A_TIME or size * TOKEN_SIZE > BATCH_SIZE:
            yield Corpus(texts=as_documents(some, first))
            some, first, size = [], first + len(some), 0
    if some:
        yield Corpus(texts=as_documents(some, first))


def _alike(parts: Iterable[Corpus]) -> Iterator[Corpus]:
    model = None
    for part in parts:
        if part.counts is not None and getattr(part.counts, "format", None) != "csr":
            part = part._with(counts=sparse.csr_matrix(part.counts))
        model = part._take(slice(0, 0)) if model is None else model
        check_alike(model, part)
        yield part


def sizes_of(part: Corpus) -> NDArray[np.int64]:
    if part.texts is None:
        return TOKEN_SIZE * np.ravel((part.counts != 0).sum(axis=1)).astype(np.int64)
    documents = as_documents(part)
    lengths = np.fromiter(map(len, documents), np.int64, len(documents))
    return lengths if documents and isinstance(documents[0], str) else TOKEN_SIZE * lengths
