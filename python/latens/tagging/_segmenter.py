"""Cuts Chinese text into words."""

import functools
import itertools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from latens import _core
from latens._checks import as_list, real_number, thread_count
from latens.tagging._compiled import Compiled
from latens.tagging._results import Span, Tagged, WordScores, scores
from latens.tagging._sentences import as_words, require_strings

if TYPE_CHECKING:
    from latens._types import AnyPath

# A word, its frequency and its tag.
UserWord = tuple[str, float | None, str | None]

MOST_KEPT_WORDS, LONGEST_KEPT_WORD = 1 << 16, 32


class Segmenter(Compiled[_core.Segmenter]):
    """Cuts by the built-in dictionary, by one of your own, or as a corpus that you `fit` does.

    >>> segmenter = Segmenter()
    >>> segmenter.add_word("New York")
    >>> segmenter.cut("我住在New York市")
    ['我', '住', '在', 'New York', '市']
    """

    _state: ClassVar = {"_dictionary": bytes | None, "_learned": tuple | None, "_user_words": list}

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs
        self._dictionary: bytes | None = None
        self._learned: tuple[bytes, bytes] | None = None
        self._user_words: list[UserWord] = []

    @classmethod
    def from_dictionary(cls, path: "AnyPath | None" = None, *, encoding: str | None = None) -> Self:
        """A segmenter with this file in place of the built-in dictionary. See `add_dictionary`."""
        segmenter = cls()
        if path is not None:
            text = _read(path, encoding)
            try:
                segmenter._adopt(_dictionary=text.encode())
            except ValueError as error:
                raise ValueError(f"{path}: {error}") from None
        return segmenter

    def fit(self, sentences: Iterable[Any]) -> Self:
        """Learn to cut as in `sentences`: lists of words or of (word, tag), or spaced strings."""
        words = as_words(sentences, "sentences")
        if all(len(sentence) == 1 for sentence in words):
            raise ValueError(
                "Every sentence is one word. Give lists of words, or put spaces between them."
            )
        _core.room_for(sum(map(len, words)), 256)
        untrained = _core.Segmenter(self._dictionary_text(), None)
        self._adopt(_learned=untrained.learn(words))
        return self

    def add_word(self, word: str, frequency: float | None = None, tag: str | None = None) -> None:
        """No cut will fall inside `word`. With a `frequency` it competes with the dictionary's
        words instead, and 0 takes it out of the dictionary."""
        if not isinstance(word, str) or not isinstance(tag, str | None):
            raise TypeError(f"word and tag must be strings, not {word!r:.40} and {tag!r:.40}.")
        if frequency is not None:
            frequency = real_number("frequency", frequency, 0, 1e18)
        self._core.add_word(word := word.strip(), frequency, tag)
        self._user_words.append((word, frequency, tag))
        self.__dict__.pop("_tagged", None)

    def add_dictionary(self, path: "AnyPath", *, encoding: str | None = None) -> None:
        """`add_word` for each line of a file in jieba's format: `word [frequency] [tag]`."""
        before, entries = self._user_words, _core.dictionary_entries(_read(path, encoding))
        try:
            self._adopt(_user_words=before + entries)
        except ValueError as error:
            self._user_words = before
            raise ValueError(f"{path}: {error}") from None

    def cut(self, text: str) -> list[str]:
        """The words of `text`, with its spaces and punctuation. They join to make it again."""
        return self._core.cut(text if type(text) is str else _checked(text))

    def cut_many(self, texts: Iterable[str]) -> list[list[str]]:
        """`cut` for each text, on `n_jobs` threads."""
        texts = as_list(texts, "texts", "Give a list of texts, or use cut.")
        _core.room_for(len(texts), 64)
        try:
            return self._core.cut_many(texts, thread_count(self.n_jobs))
        except TypeError:
            require_strings(texts, "texts")
            raise

    def spans(self, text: str) -> list[Span]:
        """Where each piece of `cut` lies: it is `text[start:end]`."""
        return list(map(Span._make, itertools.pairwise([0, *self._core.ends(_checked(text))])))

    def tag_text(self, text: str) -> list[Tagged]:
        """The words of `cut`, less white space, each with its part of speech in the dictionary."""
        return list(filter(None, map(self._tagged.__getitem__, self.cut(text))))

    def evaluate(self, gold: Iterable[Any]) -> WordScores:
        """Join each sentence, cut it again, and compare. A word must match at both ends."""
        sentences = as_words(gold, "gold")
        n_found, outcomes = 0, []
        for words, found in zip(sentences, self.cut_many(map("".join, sentences)), strict=True):
            found_spans = _word_spans(found)
            n_found += len(found_spans)
            outcomes += [(word, span in found_spans) for span, word in _word_spans(words).items()]
        unknown = [is_found for word, is_found in outcomes if not self._core.knows(word)]
        overall = scores(sum(is_found for _, is_found in outcomes), n_found, len(outcomes))
        return WordScores(*overall, sum(unknown) / len(unknown) if unknown else math.nan)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs}

    def __getstate__(self) -> dict[str, Any]:
        # A copy must not share the list.
        state = super().__getstate__() | {"_user_words": list(self._user_words)}
        state.pop("_tagged", None)
        return state

    @functools.cached_property
    def _tagged(self) -> "_TaggedWords":
        return _TaggedWords(self._core)

    def _adopt(self, **state: Any) -> None:
        super()._adopt(**state)
        self.__dict__.pop("_tagged", None)

    def _dictionary_text(self) -> str | None:
        return None if self._dictionary is None else self._dictionary.decode()

    def _compile(self) -> _core.Segmenter:
        core = _core.Segmenter(self._dictionary_text(), self._learned)
        for entry in self._user_words:
            core.add_word(*entry)
        return core


class _TaggedWords(dict[str, Tagged | None]):
    """Making a pair costs more than finding its word, so pairs are kept. White space has none."""

    def __init__(self, core: _core.Segmenter) -> None:
        self._core = core

    def __missing__(self, word: str) -> Tagged | None:
        if len(self) >= MOST_KEPT_WORDS:
            self.clear()
        tagged = None if word.isspace() else tuple.__new__(Tagged, (word, self._core.tag(word)))
        if len(word) <= LONGEST_KEPT_WORD:
            self[word] = tagged
        return tagged


DEFAULT = Segmenter()


def cut(text: str) -> list[str]:
    """The words of `text` by the built-in dictionary. They join to make it again.

    >>> cut("我来到北京清华大学")
    ['我', '来到', '北京', '清华大学']
    """
    return DEFAULT._core.cut(text if type(text) is str else _checked(text))


def tag_text(text: str) -> list[Tagged]:
    """The words of `cut`, less white space, each with its part of speech in the dictionary."""
    return DEFAULT.tag_text(text)


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"text must be one string, not {text!r:.40}. For several, use cut_many.")
    return text


def _word_spans(pieces: list[str]) -> dict[tuple[int, int], str]:
    spans = itertools.pairwise(itertools.accumulate(map(len, pieces), initial=0))
    return {span: word for span, word in zip(spans, pieces, strict=True) if not word.isspace()}


def _read(path: "AnyPath", encoding: str | None) -> str:
    from latens.text._decoding import CHINESE_ENCODINGS
    from latens.text._files import read_text

    return read_text(Path(path), encoding, CHINESE_ENCODINGS)
