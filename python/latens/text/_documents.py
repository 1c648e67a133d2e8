"""Takes documents as users hold them, and feeds them to the counter."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias

from latens import _core
from latens.text._corpus import Corpus

Tokenizer: TypeAlias = Callable[[str], Iterable[str]]

# Tokens are copied on their way in, so they go in batches.
TOKEN_BATCH = 2048
SAMPLE_SIZE = 200
SAMPLE_CHARACTERS = 600


def check_collection(texts: Any) -> None:
    if isinstance(texts, str | bytes | PathLike):
        raise TypeError(
            f"texts must be a collection of documents, not one {type(texts).__name__}. "
            "Put a single text in a list, and read a file with latens.text.read_corpus."
        )
    if len(getattr(texts, "shape", ())) > 1 or isinstance(texts, Mapping):
        raise TypeError(
            f"texts must be one column of documents, not a whole {type(texts).__name__}. "
            "Select the column of text; for counts, use latens.topics."
        )
    if not isinstance(texts, Iterable):
        raise TypeError(f"texts must be a collection of documents, not {type(texts).__name__}.")


def as_documents(texts: Any, first: int = 0) -> list[Any]:
    """A list of strings only, or of token lists only. Errors count positions from `first`."""
    if isinstance(texts, Corpus):
        if texts.texts is None:
            raise ValueError("This corpus holds counts, not texts. Use its .counts as they are.")
        texts = texts.texts
    check_collection(texts)
    documents: list[Any] = texts.tolist() if hasattr(texts, "tolist") else list(texts)
    kinds = set(map(type, documents))
    if kinds == {list} or all(issubclass(kind, str) for kind in kinds):
        return documents
    for position, document in enumerate(documents, first):
        if isinstance(document, bytes | Mapping) or not isinstance(document, Iterable):
            raise TypeError(
                f"texts[{position}] is {document!r:.40}, not a string or a list of tokens. "
                'Decode bytes, and replace a missing text with "".'
            )
        if isinstance(document, str) != isinstance(documents[0], str):
            raise TypeError(
                f"texts[{position}] and texts[{first}] must both be strings or token lists."
            )
    return [tokens if isinstance(tokens, list) else list(tokens) for tokens in documents]


def is_raw_text(documents: list[Any], tokenizer: Tokenizer | None) -> bool:
    """Whether the built-in rules find the words, and so fold them."""
    return tokenizer is None and (not documents or isinstance(documents[0], str))


def sample(documents: list[Any], first: int = 0, total: int | None = None) -> list[Any]:
    """The beginnings of some documents from all over a corpus, of which these may be a part."""
    total = len(documents) if total is None else total
    step = total // SAMPLE_SIZE + 1
    chosen = documents[-first % step :: step]
    length = SAMPLE_CHARACTERS * SAMPLE_SIZE // len(range(0, total, step))
    return [document[: length if isinstance(document, str) else length // 6] for document in chosen]


def count(
    counter: _core.Counter, documents: list[Any], tokenizer: Tokenizer | None
) -> _core.Census:
    if is_raw_text(documents, tokenizer):
        _core.room_for(len(documents), 64)
        counter.add_texts(documents)
        return counter.census()
    for first in range(0, len(documents), TOKEN_BATCH):
        batch = tokenized(documents[first : first + TOKEN_BATCH], tokenizer)
        _core.room_for(sum(map(len, batch)), 64)
        try:
            counter.add_tokens(batch)
        except TypeError:
            explain_bad_token(batch, first)
            raise
    return counter.census()


def tokenized(documents: list[Any], tokenizer: Tokenizer | None) -> list[Any]:
    if tokenizer is None or not isinstance(documents[0], str):
        return documents
    if not callable(tokenizer):
        raise TypeError(f"tokenizer must be a function or None, not {tokenizer!r}.")
    return [_tokenize(tokenizer, text) for text in documents]


def _tokenize(tokenizer: Tokenizer, text: str) -> list[str]:
    tokens = tokenizer(text)
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise TypeError(f"tokenizer must return a list of tokens, not {tokens!r:.40}.")
    return list(tokens)


def explain_bad_token(batch: list[Any], first: int) -> None:
    for position, tokens in enumerate(batch, first):
        for token in tokens:
            if not isinstance(token, str):
                message = f"texts[{position}] has the token {token!r:.40}. Tokens must be strings."
                raise TypeError(message) from None
