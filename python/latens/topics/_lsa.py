"""Latent semantic analysis."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from latens._blas import serial_blas
from latens._checks import generator, is_auto, one_of, real_number, thread_count, whole_number
from latens._em import Schedule, run_em
from latens._ranking import Match, best_matches, cosines
from latens._types import Floats, Seed
from latens.topics._als import Als, EveryEntry, WeightedEntries, choose_ridge
from latens.topics._base import Attributes, TopicEstimator, checked_topics
from latens.topics._counts import as_signed
from latens.topics._sharded_counts import ShardedCounts
from latens.topics._sharded_svd import sharded_svd
from latens.topics._svd import truncated_svd


class LSA(TopicEstimator):
    """Latent semantic analysis: the best approximation of rank k, X ≈ U Σ Vᵀ.

    It factors the matrix that it is given, which may be signed. Text is best given as TF-IDF.

    Parameters
    ----------
    n_components : int
        The rank. Components beyond the matrix's shorter side are zero.
    method : {"svd", "als"}
        The truncated SVD, or alternating least squares, which also takes `weights` in `fit`.
    ridge : float or "auto"
        For ALS, the penalty on the squares of both factors. "auto" is 0 unless entries are
        unobserved, and is then chosen on held-out ones. `ridge_` is the value used.
    max_iter, tol
        For ALS: stop once the relative change in what is explained stays below `tol`.
    random_state, n_jobs, progress
        As for `PLSA`.

    Attributes
    ----------
    components_ : array (topics, words)
        Vᵀ. Each row's entry of largest size is positive.
    singular_values_ : array (topics,)
        Σ, falling.
    doc_topic_, word_vectors_ : arrays (documents, topics) and (words, topics)
        U Σ and V Σ: documents and words as points along the same axes.
    explained_share_ : array (topics,)
        Each component's share of the matrix's sum of squares.
    history_ : array
        The loss after each of the `n_iter_` iterations. The SVD has one.

    Examples
    --------
    >>> LSA(2).fit([[3, 4, 0], [0, 0, 2], [0, 0, 0]]).singular_values_.round(6)
    array([5., 2.])
    """

    _state: ClassVar[Mapping[str, Any]] = {
        **TopicEstimator._state,
        "components_": "KV",
        "singular_values_": "K",
        "explained_share_": "K",
        "ridge_": float,
    }

    components_: Floats
    singular_values_: Floats
    explained_share_: Floats
    ridge_: float

    def __init__(
        self,
        n_components: int = 100,
        *,
        method: str = "svd",
        ridge: float | str = "auto",
        max_iter: int = 500,
        tol: float = 1e-6,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: object = None, *, weights: Any = None) -> Self:
        """Factor X. `weights` has X's shape, and an entry of weight zero counts as unobserved."""
        method = one_of("method", self.method, ("svd", "als"))
        ridge = 0.0 if is_auto(self.ridge) else real_number("ridge", self.ridge, 0, 1e100)
        if method == "svd" and (weights is not None or ridge):
            raise ValueError('weights and ridge need method="als".')
        data = X.gathered('method="als"') if isinstance(X, ShardedCounts) and method == "als" else X
        with serial_blas():
            if isinstance(data, ShardedCounts):
                fitted = self._fit_shards(data)
            else:
                fitted = self._fit_matrix(data, weights, ridge)
        self._adopt(X, fitted)
        return self

    def _fit_shards(self, counts: ShardedCounts) -> Attributes:
        rank = min(checked_topics(self.n_components, 0, counts.n_words), *counts.shape)
        _check_energy(counts.energy)
        values, right = sharded_svd(
            counts, rank, generator(self.random_state), thread_count(self.n_jobs)
        )
        return self._attributes(None, values, right, counts.energy)

    def _fit_matrix(self, X: Any, weights: Any, ridge: float) -> Attributes:
        matrix = as_signed(X, may_lack=weights is not None)
        rank = min(checked_topics(self.n_components, *matrix.shape), *matrix.shape)
        entries = EveryEntry(matrix) if weights is None else WeightedEntries(matrix, weights)
        _check_energy(entries.energy)
        rng, threads = generator(self.random_state), thread_count(self.n_jobs)
        left, values, right = truncated_svd(entries.matrix, rank, rng, threads)
        if self.method == "svd":
            return self._attributes(left, values, right, entries.energy)
        # From the SVD with absent entries as zeros, since a random start can stick.
        start = right * np.sqrt(values)
        if is_auto(self.ridge):
            ridge, start = choose_ridge(entries, start, rng, threads)
        schedule = Schedule(
            whole_number("max_iter", self.max_iter, 1), real_number("tol", self.tol, 0), 1
        )
        fit = run_em(
            Als(entries, start, ridge, threads), schedule, label="LSA", progress=self.progress
        )
        return self._attributes(*fit.parameters, entries.energy) | {
            "history_": np.maximum(entries.energy - np.array(fit.history), 0),
            "converged_": fit.converged,
            "ridge_": ridge,
        }

    def _attributes(
        self, left: Floats | None, values: Floats, right: Floats, energy: float
    ) -> Attributes:
        """Those of a plain SVD. It overwrites the factors."""

        def padded(array: Floats) -> Floats:
            lack = self.n_components - len(values)
            widths = [(0, 0)] * (array.ndim - 1) + [(0, lack)]
            return np.ascontiguousarray(np.pad(array, widths) if lack else array)

        signs, explained = _signs(right), float(np.square(values).sum())
        right *= signs
        fitted = {
            "components_": padded(right).T,
            "singular_values_": padded(values),
            "explained_share_": padded(np.square(values) / max(explained, energy)),
            "history_": np.array([max(energy - explained, 0.0)]),
            "converged_": True,
            "ridge_": 0.0,
        }
        if left is not None:
            left *= values * signs
            fitted["doc_topic_"] = padded(left)
        return fitted

    def fit_transform(self, X: Any, y: object = None, *, weights: Any = None) -> Floats:
        """`fit`, then `transform`, both with the same weights."""
        return self.fit(X, weights=weights).transform(X, weights=weights)

    def transform(self, X: Any, *, weights: Any = None) -> Floats:
        """Fold documents in: the points whose approximations are nearest to them."""
        self._require_fit()
        matrix = as_signed(X, may_lack=weights is not None)
        self._check_columns(X, matrix.shape[1])
        values, ridge = self.singular_values_, self.ridge_
        if weights is None:
            points: Floats = matrix @ self.components_.T
            return points * (values / (values + ridge)) if ridge else points
        roots = np.sqrt(values)
        entries = WeightedEntries(matrix, weights)
        return (
            entries.solve(self.components_.T * roots, ridge, thread_count(self.n_jobs))[0] * roots
        )

    def inverse_transform(self, X: Any) -> Floats:
        """The rows that points stand for, with unobserved entries filled in."""
        self._require_fit()
        points = np.asarray(X, dtype=np.float64)
        if points.ndim != 2 or points.shape[1] != len(self.components_):
            raise ValueError(f"X must have {len(self.components_)} columns, one a component.")
        return points @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    @property
    def word_vectors_(self) -> Floats:
        return self.components_.T * self.singular_values_

    def nearest_words(self, word: int, n: int = 10) -> list[Match]:
        """The columns of the `n` other words nearest to `word`, by the cosine of their vectors."""
        self._require_fit()
        vectors = self.word_vectors_
        scores = cosines(vectors, vectors[whole_number("word", word, 0, len(vectors) - 1)])
        scores[word] = -np.inf
        return best_matches(scores, n)


def _check_energy(energy: float) -> None:
    if not energy:
        raise ValueError("X is all zeros, so there is nothing to fit.")


def _signs(columns: Floats) -> Floats:
    """Those that make each column's largest entry positive. A near tie goes to the first entry."""
    highest, lowest = columns.max(axis=0), columns.min(axis=0)
    signs = np.where(highest >= -lowest, 1.0, -1.0)
    for index in np.flatnonzero(np.isclose(highest, -lowest, rtol=1e-6, atol=0)):
        column = columns[:, index]
        signs[index] = np.copysign(
            1, column[np.argmax(np.abs(column) >= (1 - 2e-6) * highest[index])]
        )
    return signs
