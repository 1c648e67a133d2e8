"""How well a topic's top words go together, and how much topics differ."""

import sys
from collections.abc import Iterable
from typing import Any, Literal, overload

import numpy as np

from latens import _core
from latens._checks import one_of, thread_count, whole_number
from latens._types import Floats
from latens.text._documents import as_documents, explain_bad_token

# Tokens in a window, as in gensim. UMass counts whole documents.
WINDOWS = {"npmi": 10, "c_v": 110, "umass": sys.maxsize}
GENSIM_NAMES = {"c_npmi": "npmi", "u_mass": "umass", "cv": "c_v"}
EPSILON = 1e-12
MAX_PAIRS = 10**8


@overload
def coherence(
    top_words: Iterable[Iterable[str]],
    tokenized_texts: Any,
    measure: str = ...,
    *,
    window: int | None = ...,
    per_topic: Literal[False] = ...,
    n_jobs: int | None = ...,
) -> float: ...
@overload
def coherence(
    top_words: Iterable[Iterable[str]],
    tokenized_texts: Any,
    measure: str = ...,
    *,
    window: int | None = ...,
    per_topic: Literal[True],
    n_jobs: int | None = ...,
) -> Floats: ...
def coherence(
    top_words: Iterable[Iterable[str]],
    tokenized_texts: Any,
    measure: str = "npmi",
    *,
    window: int | None = None,
    per_topic: bool = False,
    n_jobs: int | None = None,
) -> float | Floats:
    """The mean coherence of the topics in the texts, as gensim computes it. Higher is better.

    `top_words` has each topic's words, likeliest first. `measure` is "npmi", "c_v" or "umass", and
    counts in windows of 10 tokens, of 110, or in whole documents, unless `window` says otherwise.
    A word that the texts lack is taken to occur once, alone.

    >>> texts = [["rain", "wind"], ["wind", "rain", "goal"], ["goal"], ["match"]]
    >>> coherence([["rain", "wind"], ["rain", "goal"]], texts, per_topic=True).round(2)
    array([1., 0.])
    """
    measure = one_of("measure", measure, [*WINDOWS, *GENSIM_NAMES])
    measure = GENSIM_NAMES.get(measure, measure)
    window = WINDOWS[measure] if window is None else whole_number("window", window, 1, sys.maxsize)
    topics = _checked_topics(top_words, fewest=2)
    if sum(len(words) ** 2 for words in topics) > MAX_PAIRS:
        raise ValueError(
            f"top_words has over {MAX_PAIRS:,} pairs of words. Give each topic's top few."
        )
    texts = as_documents(tokenized_texts)
    if not texts or isinstance(texts[0], str):
        raise TypeError("tokenized_texts must hold a list of tokens for each document.")

    numbers: dict[str, int] = {}
    numbered = [[numbers.setdefault(word, len(numbers)) for word in words] for words in topics]
    threads = thread_count(n_jobs)
    _core.room_for(4 * len(texts) + sum(map(len, texts)), 12)
    try:
        n_windows, counts = _core.co_occurrences(numbered, numbers, texts, window, threads)
    except TypeError:
        explain_bad_token(texts, 0)
        raise
    if not any(map(any, counts)):
        raise ValueError("None of top_words occurs in tokenized_texts. Tokenise both alike.")
    scores = np.empty(len(topics))
    for topic, words in enumerate(topics):
        together = np.maximum(np.reshape(counts[topic], (len(words), -1)), np.eye(len(words)))
        scores[topic] = _score(measure, together / n_windows)
    return scores if per_topic else float(scores.mean())


def _score(measure: str, together: Floats) -> float:
    """From the chance that a window holds each pair of words, or on the diagonal each word."""
    alone, logs = together.diagonal(), np.log(together + EPSILON)
    later, earlier = np.tril_indices(len(alone), -1)
    if measure == "umass":
        return float(np.mean(logs[later, earlier] - np.log(alone[earlier])))
    npmi = np.log((together + EPSILON) / np.outer(alone, alone)) / -logs
    if measure == "npmi":
        return float(npmi[later, earlier].mean())
    whole = npmi.sum(axis=0)
    lengths = np.linalg.norm(npmi, axis=1) * np.linalg.norm(whole)
    return float(np.mean((npmi * whole).sum(axis=1) / np.maximum(lengths, EPSILON)))


def diversity(top_words: Iterable[Iterable[str]]) -> float:
    """The share of all the topics' top words that are distinct. 1 means that none is shared.

    >>> diversity([["rain", "wind"], ["rain", "goal"]])
    0.75
    """
    words = [word for topic in _checked_topics(top_words, fewest=1) for word in topic]
    return len(set(words)) / len(words)


def _checked_topics(top_words: Iterable[Iterable[str]], fewest: int) -> list[list[str]]:
    topics = []
    for number, words in enumerate(top_words):
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise TypeError(f"top_words must hold a list of words for each topic, not {words!r}.")
        topics.append(list(words))
        if not all(isinstance(word, str) for word in topics[-1]):
            raise TypeError(f"top_words[{number}] must hold strings.")
        if len(set(topics[-1])) < max(len(topics[-1]), fewest):
            raise ValueError(f"top_words[{number}] must have at least {fewest} words, each once.")
    if not topics:
        raise ValueError("top_words is empty. Give at least one topic.")
    return topics
