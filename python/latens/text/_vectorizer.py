"""Text to a matrix of counts or TF-IDF weights."""

import copy
import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from latens import _core
from latens._arrays import narrowed
from latens._checks import is_auto, one_of, thread_count, whole_number
from latens._persistent import Persistent
from latens._types import Floats
from latens.text import _stop_words
from latens.text._documents import Tokenizer, as_documents, count, is_raw_text, sample
from latens.text._pruning import check_terms_are_left, document_limits

MAX_NGRAM = 16
# Stands for the built-in dictionary and the way it cuts. A saved model must keep its own.
CHINESE_RULE = 1


class Vectorizer(Persistent, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts, or lists of tokens, into a sparse matrix with one row a document.

    Words are runs of letters and digits, folded in case and width. Runs of Chinese characters
    are cut by the built-in dictionary. Tokens that you cut yourself are kept as they are.

    Parameters
    ----------
    weighting : {"count", "tfidf"}
        "tfidf" is count × (1 + ln((1 + documents) / (1 + df))), with rows of length one.
    stop_words : "auto", a language code, a collection of words, or None
        "auto" is English, Chinese, and any other language that the texts turn out to be in.
    min_df, max_df : int, float or "auto"
        The fewest and most documents that a term may be in, as a number or a share.
    max_features : int, optional
        Keep only this many terms, the most frequent.
    ngram_range : (int, int)
        The shortest and longest runs of words to count, once stop words are gone.
    tokenizer : callable, optional
        Cuts one text into tokens, in place of the built-in rules.
    min_length : int
        The fewest characters in a word. Applies to the built-in rules. Chinese words of one
        character count only if they are nouns.
    keep_numbers : bool
        Whether words without a letter count. Applies to the built-in rules.
    vocabulary : sequence of str, or a mapping from term to column, optional
        Use exactly these terms, with no pruning.
    n_jobs : int, optional
        Threads. By default OMP_NUM_THREADS if set, else every core.

    Attributes
    ----------
    vocabulary_ : dict
        Each term's column. Learned terms are in code point order.
    stop_words_ : frozenset
        The stop words in force.
    idf_ : array
        Each term's inverse document frequency.

    Examples
    --------
    >>> vectorizer = Vectorizer()
    >>> vectorizer.fit_transform(["The cat's dinner", "A CAT, a cat and 2 dogs"]).toarray()
    array([[1, 1, 0],
           [2, 0, 1]])
    >>> vectorizer.vocabulary_
    {'cat': 0, 'dinner': 1, 'dogs': 2}
    """

    _state: ClassVar[Mapping[str, Any]] = {
        "vocabulary_": dict,
        "stop_words_": frozenset,
        "idf_": "V",
        "_folded_terms": dict,
        "_chinese_rule": int,
    }

    vocabulary_: dict[str, int]
    stop_words_: frozenset[str]
    idf_: Floats
    # The columns of terms such as "Paris", under the folded form that raw text yields.
    _folded_terms: dict[str, int]

    def __init__(
        self,
        *,
        weighting: str = "count",
        stop_words: str | Iterable[str] | None = "auto",
        min_df: float | str = "auto",
        max_df: float | str = "auto",
        max_features: int | None = None,
        ngram_range: tuple[int, int] = (1, 1),
        tokenizer: Tokenizer | None = None,
        min_length: int = 2,
        keep_numbers: bool = False,
        vocabulary: Iterable[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.weighting = weighting
        self.stop_words = stop_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.ngram_range = ngram_range
        self.tokenizer = tokenizer
        self.min_length = min_length
        self.keep_numbers = keep_numbers
        self.vocabulary = vocabulary
        self.n_jobs = n_jobs

    def fit(self, texts: Any, y: object = None) -> Self:
        """Learn the vocabulary."""
        self._learn(texts)
        return self

    def fit_transform(self, texts: Any, y: object = None) -> sparse.csr_matrix:
        """Learn the vocabulary and return the texts' matrix, reading them once."""
        return self._matrix(*self._learn(texts))

    def transform(self, texts: Any) -> sparse.csr_matrix:
        """The texts' matrix. Terms outside the vocabulary are left out."""
        self._require_fit()
        documents = as_documents(texts)
        census = self._count(documents, self.stop_words_)
        folded = self._folded_terms if is_raw_text(documents, self.tokenizer) else {}
        return self._matrix(census, _columns(census, self.vocabulary_, folded))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The term of each column."""
        self._require_fit()
        return np.array(list(self.vocabulary_), dtype=object)

    def _keeping(self, columns: NDArray[np.integer[Any]]) -> Self:
        """A fitted copy with only these columns."""
        kept, terms = copy.copy(self), self.get_feature_names_out()[columns]
        kept.vocabulary_, kept.idf_ = dict(zip(terms, itertools.count())), self.idf_[columns]
        kept._folded_terms = _fold_terms(kept.vocabulary_) if self._folded_terms else {}
        return kept

    def _learn(self, texts: Any) -> tuple[_core.Census, NDArray[np.int32]]:
        documents = as_documents(texts)
        if not documents:
            raise ValueError("texts is empty. Give at least one document.")
        vocabulary, stop_words = self._before_counting(lambda: sample(documents))
        census = self._count(documents, stop_words)
        frequencies, columns = census.document_frequencies(), None
        if vocabulary is None:
            low, high, most = self._limits(frequencies, len(documents))
            terms, columns = census.select(low, high, most)
            check_terms_are_left(len(frequencies), len(terms), low, high)
            vocabulary = dict(zip(terms, itertools.count()))
        is_raw = is_raw_text(documents, self.tokenizer)
        folded = self._folded(vocabulary, is_raw)
        if columns is None:
            columns = _columns(census, vocabulary, folded if is_raw else {})
        is_kept = columns >= 0
        in_documents = np.bincount(columns[is_kept], frequencies[is_kept], len(vocabulary))
        self._adopt(vocabulary, stop_words, folded, len(documents), in_documents)
        return census, columns

    def _before_counting(
        self, take_sample: Callable[[], list[Any]]
    ) -> tuple[dict[str, int] | None, frozenset[str]]:
        """The vocabulary, if one was given, and the stop words."""
        one_of("weighting", self.weighting, ("count", "tfidf"))
        vocabulary = None if self.vocabulary is None else _numbered(self.vocabulary)
        if not is_auto(self.stop_words):
            return vocabulary, _stop_words.named(self.stop_words)
        detected = _detect_stop_words(take_sample())
        return vocabulary, detected.difference(map(_core.fold_word, vocabulary or ()))

    def _limits(self, frequencies: NDArray[Any], n_documents: int) -> tuple[int, int, int]:
        """The fewest and most documents that a term may be in, and the most terms."""
        most = sys.maxsize
        if self.max_features is not None:
            most = min(whole_number("max_features", self.max_features, 1), most)
        return *document_limits(self.min_df, self.max_df, frequencies, n_documents), most

    def _folded(self, vocabulary: dict[str, int], is_raw: bool) -> dict[str, int]:
        """Terms that were learned from raw text are folded already."""
        return {} if is_raw and self.vocabulary is None else _fold_terms(vocabulary)

    def _adopt(
        self,
        vocabulary: dict[str, int],
        stop_words: frozenset[str],
        folded: dict[str, int],
        n_documents: int,
        in_documents: Any,
    ) -> None:
        self.vocabulary_, self.stop_words_, self._folded_terms = vocabulary, stop_words, folded
        self.idf_ = 1 + np.log((1 + n_documents) / (1 + in_documents))
        self._chinese_rule = CHINESE_RULE

    def _count(self, documents: list[Any], stop_words: frozenset[str]) -> _core.Census:
        if np.shape(self.ngram_range) != (2,):
            raise TypeError(f"ngram_range must be a pair such as (1, 2), not {self.ngram_range!r}.")
        shortest = whole_number("ngram_range[0]", self.ngram_range[0], 1, MAX_NGRAM)
        longest = whole_number("ngram_range[1]", self.ngram_range[1], shortest, MAX_NGRAM)
        min_length = whole_number("min_length", self.min_length, 1, sys.maxsize)
        keep_punctuation = not isinstance(self.stop_words, str) or self.vocabulary is not None
        rules = _rules(stop_words, min_length, bool(self.keep_numbers), keep_punctuation)
        counter = _core.Counter(rules, (shortest, longest), thread_count(self.n_jobs))
        return count(counter, documents, self.tokenizer)

    def _matrix(self, census: _core.Census, columns: NDArray[np.int32]) -> sparse.csr_matrix:
        shape = census.n_documents, len(self.vocabulary_)
        counts, indices, offsets = census.matrix(columns)
        return self._weighted(sparse.csr_matrix((counts, indices, narrowed(offsets)), shape))

    def _weighted(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        if self.weighting == "count":
            return counts
        values, sizes = counts.data * self.idf_[counts.indices], np.diff(counts.indptr)
        lengths = np.sqrt(np.add.reduceat(np.square(values), counts.indptr[:-1][sizes > 0]))
        values /= np.repeat(lengths, sizes[sizes > 0])
        return sparse.csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)

    def _check_state(self) -> None:
        super()._check_state()
        if self._chinese_rule != CHINESE_RULE:
            raise ValueError("it cuts Chinese in a way that only a later latens knows")
        columns = range(len(self.idf_))
        is_numbered = list(self.vocabulary_.values()) == list(columns)
        if not is_numbered or not all(column in columns for column in self._folded_terms.values()):
            raise ValueError("the terms do not match the columns")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


@functools.lru_cache(maxsize=16)
def _rules(
    stop_words: frozenset[str], min_length: int, keep_numbers: bool, keep_punctuation: bool
) -> _core.TermRules:
    return _core.TermRules(list(stop_words), min_length, keep_numbers, keep_punctuation)


def _detect_stop_words(documents: list[Any]) -> frozenset[str]:
    counter = _core.Counter(_rules(frozenset(), 2, False, False), (1, 1), 1)
    census = count(counter, documents, None)
    return _stop_words.detected(dict(zip(census.terms(), census.token_frequencies(), strict=True)))


def _columns(
    census: _core.Census, vocabulary: dict[str, int], folded: dict[str, int]
) -> NDArray[np.int32]:
    terms = census.terms()
    otherwise = map(folded.get, terms, itertools.repeat(-1)) if folded else itertools.repeat(-1)
    return np.fromiter(map(vocabulary.get, terms, otherwise), np.int32)


def _fold_terms(vocabulary: dict[str, int]) -> dict[str, int]:
    folded = zip(map(_core.fold_word, vocabulary), vocabulary.values(), strict=True)
    return {term: column for term, column in folded if term not in vocabulary}


def _numbered(vocabulary: Iterable[str]) -> dict[str, int]:
    """The user's terms and their columns, in column order."""
    if isinstance(vocabulary, str) or not isinstance(vocabulary, Iterable):
        raise TypeError(f"vocabulary must be a collection of terms, not {vocabulary!r:.40}.")
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError("vocabulary must number its terms from 0, each number once.")
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    terms = sorted(vocabulary) if isinstance(vocabulary, set | frozenset) else vocabulary
    columns: dict[str, int] = {}
    for term in terms:
        if not isinstance(term, str) or term in columns:
            raise ValueError(f"vocabulary must hold strings, each once. See {term!r}.")
        columns[str(term)] = len(columns)
    if not columns:
        raise ValueError("vocabulary is empty. Use None to learn one from the texts.")
    return columns
