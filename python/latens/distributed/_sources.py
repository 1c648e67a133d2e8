"""What users give as shards, and how a worker reads each for each kind of model."""

import contextlib
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from latens.hmm._model import HiddenMarkovModel
from latens.hmm._sharded import split_sequences
from latens.text._batches import parts_of
from latens.text._documents import Tokenizer
from latens.text._reading import CorpusFiles, scan_corpus
from latens.text._sharded_vocabulary import split_texts
from latens.topics._sharded_counts import split_matrix

ARRAY_SUFFIXES = (".npy", ".npz")


@dataclass(frozen=True)
class Source:
    number: int
    # Data, a `CorpusFiles` of one file, or a Dask future or delayed value that gives data.
    content: Any
    is_from_bag: bool = False

    def computed(self) -> "Source":
        if is_dask(self.content, "dask.delayed", "Delayed"):
            return replace(self, content=self.content.compute())
        if is_dask(self.content, "distributed", "Future"):
            return replace(self, content=self.content.result())
        return self

    @property
    def array_file(self) -> Path | None:
        path = self.content.paths[0] if isinstance(self.content, CorpusFiles) else None
        return path if path and path.suffix.lower() in ARRAY_SUFFIXES else None

    @contextlib.contextmanager
    def named_in_errors(self) -> Iterator[None]:
        name = str(self.content.paths[0]) if isinstance(self.content, CorpusFiles) else None
        try:
            yield
        except (TypeError, ValueError) as error:
            if name and name in str(error):
                raise
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{name or f'shards[{self.number}]'}: {error}") from error


def is_dask(value: object, module: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def sources_of(shards: Any) -> list[Source]:
    if isinstance(shards, str | os.PathLike):
        shards = scan_corpus(shards)
    if isinstance(shards, CorpusFiles):
        contents: list[Any] = shards.by_file()
    elif is_dask(shards, "dask.array", "Array"):
        whole_rows = shards.rechunk(dict.fromkeys(range(1, shards.ndim), -1))
        contents = whole_rows.to_delayed().ravel().tolist()
    elif hasattr(shards, "to_delayed"):
        contents = list(shards.to_delayed())
    elif isinstance(shards, list | tuple):
        contents = [content for shard in shards for content in _files_or_data(shard)]
    else:
        raise TypeError(
            "shards must be a Dask array, bag or series, or a list of files or of pieces of data; "
            f"not a {type(shards).__name__}."
        )
    if not contents:
        raise ValueError("shards is empty.")
    is_bag = is_dask(shards, "dask.bag", "Bag")
    return [Source(number, content, is_bag) for number, content in enumerate(contents)]


def _files_or_data(shard: Any) -> list[Any]:
    if isinstance(shard, str | os.PathLike):
        shard = scan_corpus(shard)
    return shard.by_file() if isinstance(shard, CorpusFiles) else [shard]


def check_are_not_token_lists(sources: list[Source]) -> None:
    def is_word(text: object) -> bool:
        return isinstance(text, str) and text.isascii() and " " not in text

    contents = [source.content for source in sources]
    if all(isinstance(content, list) and all(map(is_word, content)) for content in contents):
        raise ValueError(
            "Each shard is a list of single words. If those are the tokens of one document, put "
            "the documents in lists, one for each shard."
        )


def split_documents(tokenizer: Tokenizer | None, source: Source) -> Iterator[Mapping[str, Any]]:
    with source.named_in_errors():
        yield from split_texts(tokenizer, source.content)


def split_counts(signed: bool, source: Source) -> Iterator[Mapping[str, Any]]:
    with source.named_in_errors():
        for matrix in _matrices(source):
            yield from split_matrix(matrix, signed=signed)


def split_series(model: HiddenMarkovModel, source: Source) -> Iterator[Mapping[str, Any]]:
    X, lengths = source.content, None
    with source.named_in_errors():
        if path := source.array_file:
            arrays = _read_arrays(path)
            if "X" not in arrays:
                raise ValueError('it must hold the array "X", and may hold "lengths".')
            X, lengths = arrays["X"], arrays.get("lengths")
        elif isinstance(X, CorpusFiles):
            raise ValueError("a file of sequences must be .npy or .npz. Read others into a bag.")
        elif source.is_from_bag:
            X = [_as_sequence(item) for item in X if np.size(item) and len(item)]
        elif isinstance(X, tuple) and len(X) == 2 and np.ndim(X[1]) == 1:
            X, lengths = X
        if len(X):
            yield from split_sequences(model, X, lengths)


def _as_sequence(item: Any) -> Any:
    steps = list(item) if isinstance(item, str) else item
    return steps if np.ndim(steps) == 2 else np.asarray(steps).reshape(-1, 1)


def _matrices(source: Source) -> Iterator[Any]:
    content = list(source.content) if source.is_from_bag else source.content
    if path := source.array_file:
        arrays = _read_arrays(path)
        yield arrays["X"] if "X" in arrays else sparse.load_npz(path)
    elif isinstance(content, CorpusFiles):
        for corpus in parts_of(content):
            if corpus.counts is None:
                raise TypeError("it holds texts, not counts. Use latens.TopicModel.")
            yield corpus.counts
    elif isinstance(content, list) and all(map(sparse.issparse, content)):
        yield from [sparse.vstack(content)] if content else ()
    elif isinstance(content, list) and len(getattr(content[0], "shape", ())) == 2:
        yield np.vstack(content)
    else:
        yield content


def _read_arrays(path: Path) -> dict[str, Any]:
    """The one array of a .npy file is "X"."""
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            return {"X": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"it is damaged, or is not a file of NumPy arrays ({error}).") from None
