"""The tuples that calls return."""

from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int


class Tagged(NamedTuple):
    token: str
    tag: str


class Entity(NamedTuple):
    start: int
    end: int
    type: str


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float


class WordScores(NamedTuple):
    """`unknown_recall` is for the words that the segmenter had not met. NaN if there are none."""

    precision: float
    recall: float
    f1: float
    unknown_recall: float


class EntityScores(NamedTuple):
    precision: float
    recall: float
    f1: float
    by_type: dict[str, Scores]


def scores(n_right: int, n_found: int, n_true: int) -> Scores:
    return Scores(
        n_right / max(n_found, 1), n_right / max(n_true, 1), 2 * n_right / max(n_found + n_true, 1)
    )
