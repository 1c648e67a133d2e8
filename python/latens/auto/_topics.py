"""Chooses a topic model's family, size and priors."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from latens import _deadline
from latens._checks import generator, one_of
from latens._progress import ProgressBar
from latens._types import Floats, Seed
from latens.auto._likeness import coherences, matched, signatures
from latens.auto._search import (
    Budget,
    Leaderboard,
    Row,
    Selection,
    Trials,
    sizes_of,
    warn_if_cut_short,
)
from latens.topics import LDA, PLSA, MixtureOfUnigrams, Unigram
from latens.topics._base import MAX_TOPICS
from latens.topics._sharded_counts import as_training_counts

FAMILIES = {"lda": LDA, "plsa": PLSA, "mixture": MixtureOfUnigrams}
LADDER = (2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200)
# Besides those that LDA learns.
FIXED_PRIORS = ((0.1, 0.01), (0.5, 0.1))
SAMPLE_NONZEROS = 600_000
HELD_OUT_SHARE = 0.15
# With fewer documents than this, none can be spared, and the scores are of the training ones.
FEWEST_TO_SPLIT = 30
DOCUMENTS_A_TOPIC = 3
# The ladder ends after so many rungs in a row below the best, and is then refined so many times.
PATIENCE = 3
REFINEMENTS = 2
SEEDS = 3
# Twice the topics must score 5% higher: they are that much more to read.
THRIFT = 0.07
# A trial's fit visits about so many nonzero counts, within these numbers of iterations.
TRIAL_VISITS, TRIAL_ITERATIONS = 15_000_000, (30, 200)
TRIAL_TOLERANCE = 1e-5


def select_topics(
    X: Any,
    *,
    n_topics: int | Iterable[int] | None = None,
    models: Sequence[str] = ("lda", "mixture", "plsa"),
    time_budget: float | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Selection[Any]:
    """The topic model that best predicts held-out documents with coherent, stable topics.

    Parameters
    ----------
    X : matrix of counts, with one row a document
    n_topics : numbers of topics to try, optional
        By default, a ladder from 2 to 200 that is refined around its best rung.
    models : some of "lda", "mixture" and "plsa"
        The first climbs the ladder, and the others are tried near its best rung.
    time_budget : float, optional
        Seconds for the search and the final fit. Without it, the same seed gives the same model.
    """
    budget = Budget(time_budget)
    families = [FAMILIES[one_of("models", name, FAMILIES)] for name in _names(models)]
    shared: dict[str, Any] = {"random_state": random_state, "n_jobs": n_jobs, "progress": progress}
    model, leaderboard = choose(X, [family(**shared) for family in families], n_topics, budget)
    with _deadline.ending_at(budget.at(0.97)):
        return Selection(model.fit(X), leaderboard)


def _names(models: Sequence[str]) -> Sequence[str]:
    if not models:
        raise ValueError("models is empty. Give at least one of 'lda', 'mixture' and 'plsa'.")
    return [models] if isinstance(models, str) else models


def choose(
    X: Any, templates: list[Any], sizes: int | Iterable[int] | None, budget: Budget
) -> tuple[Any, Leaderboard]:
    """The best of the unfitted `templates`, with its size and priors set, and the trials."""
    first, *others = templates
    search = _Search(X, generator(first.random_state), budget)
    with ProgressBar("Choosing the topics", first.progress) as search.bar:
        if sizes is None:
            search.climb(first)
            nearby = [search.best()["n_topics"]]
            nearby += [size for size in [round(nearby[0] / 1.5)] if size > 1]
        else:
            nearby = sizes_of("n_topics", sizes, MAX_TOPICS)
            for size in nearby:
                search.attempt(first, size)
        for template, size in itertools.product(others, nearby):
            search.attempt(template, size)
        for template in templates:
            if isinstance(template, LDA) and _learns_priors(template):
                size = search.best()["n_topics"]
                for alpha, eta in FIXED_PRIORS:
                    search.attempt(template, size, doc_topic_prior=alpha, topic_word_prior=eta)
    if search.was_cut_short:
        warn_if_cut_short(search.best(), search.trials.finished(), "n_topics")
    return search.models[id(search.best())], search.trials.leaderboard(lambda row: -row["score"])


def stabilities(model: Any, X: Any) -> Floats:
    """How alike each topic of a fitted `model` is to its partner in fits with other seeds."""
    sample, own = sample_of(X, np.random.default_rng(0)), signatures(model.topic_word_)
    others = (_quick_fit(model, sample, seed) for seed in range(2**32, 2**32 + SEEDS - 1))
    return np.asarray(np.mean([matched(own, signatures(fit.topic_word_))[1] for fit in others], 0))


def _quick_fit(model: Any, X: Any, seed: int) -> Any:
    iterations = int(np.clip(TRIAL_VISITS / X.nnz, *TRIAL_ITERATIONS))
    quick = {"max_iter": min(model.max_iter, iterations), "tol": TRIAL_TOLERANCE}
    return clone(model).set_params(random_state=seed, progress=False, init=None, **quick).fit(X)


def _learns_priors(model: LDA) -> bool:
    priors = model.doc_topic_prior, model.topic_word_prior
    return all(isinstance(prior, str) and prior == "auto" for prior in priors)


def sample_of(
    X: Any, rng: np.random.Generator, nonzeros: int = SAMPLE_NONZEROS
) -> sparse.csr_array:
    """Documents that have words, in random order, up to about so many nonzero counts."""
    counts = as_training_counts(X).sample
    documents = rng.permutation(np.flatnonzero(counts.row_sizes))
    enough = np.searchsorted(np.cumsum(counts.row_sizes[documents]), nonzeros) + 1
    return counts.take(documents[: max(enough, FEWEST_TO_SPLIT)]).matrix()


class _Search:
    bar: ProgressBar
    was_cut_short = False

    def __init__(self, X: Any, rng: np.random.Generator, budget: Budget) -> None:
        self.sample, self.budget = sample_of(X, rng), budget
        documents = self.sample.shape[0]
        held_out = round(HELD_OUT_SHARE * documents) if documents >= FEWEST_TO_SPLIT else 0
        self.train, self.test = self.sample[held_out:], self.sample[: held_out or None]
        self.growth = as_training_counts(X).n_entries / self.train.nnz
        self.seeds = rng.integers(2**32, size=SEEDS).tolist()
        self.trials, self.models = Trials(), dict[int, Any]()
        self.baseline = self._log_perplexity(Unigram().fit(self.train))

    def climb(self, template: Any) -> None:
        fewest = max(len(template.seed_words or ()), 1)
        most = min(
            self.train.shape[0] // DOCUMENTS_A_TOPIC,
            int(np.count_nonzero(self.train.sum(axis=0))) // 2,
        )
        rungs = [size for size in LADDER if fewest < size <= most]
        for size in sorted({max(fewest, min(2, self.train.shape[0])), *rungs}):
            self.attempt(template, size)
            tried = [row["n_topics"] for row in self.trials.finished()]
            if tried and sum(size > self.best()["n_topics"] for size in tried) >= PATIENCE:
                break
        for _ in range(REFINEMENTS):
            for size in list(self._midpoints()):
                self.attempt(template, size)

    def _midpoints(self) -> Iterator[int]:
        tried, best = {row["n_topics"] for row in self.trials.rows}, self.best()["n_topics"]
        below, above = (
            max((k for k in tried if k < best), default=best),
            min((k for k in tried if k > best), default=best),
        )
        middles = (round(math.sqrt(best * neighbour)) for neighbour in (below, above))
        return (size for size in middles if size not in tried)

    def attempt(self, template: Any, size: int, **priors: float) -> None:
        if not self._has_time_for(size):
            self.was_cut_short = True
            return
        if self.bar.is_due:
            self.bar.update(min(len(self.trials.rows) / 20, 0.95), f"{size} topics")
        name = next(name for name, family in FAMILIES.items() if isinstance(template, family))
        with self.trials.attempt(model=name, n_topics=size, score=None) as row:
            model = clone(template).set_params(n_components=size, **priors)
            with _deadline.ending_at(self.budget.at(0.8)):
                fits = [_quick_fit(model, self.train, seed) for seed in self.seeds]
            pairs = itertools.combinations([signatures(fit.topic_word_) for fit in fits], 2)
            row["perplexity"] = math.exp(np.mean([self._log_perplexity(fit) for fit in fits]))
            row["coherence"] = float(
                np.mean([coherences(fit.topic_word_, self.sample) for fit in fits])
            )
            row["stability"] = float(np.mean([matched(*pair)[1] for pair in pairs]))
            row.update(priors)
            self.models[id(row)] = model

    def _log_perplexity(self, model: Any) -> float:
        log_likelihoods, tokens = model.held_out(self.test)
        return float(-log_likelihoods.sum() / tokens.sum()) if tokens.any() else 0.0

    def _has_time_for(self, size: int) -> bool:
        """For this trial, and then for a final fit."""
        if not self.trials.finished():
            return not self.trials.rows or self.budget.left > 0
        last, best = self.trials.finished()[-1], self.best()
        trial = last["seconds"] * (size + 16) / (last["n_topics"] + 16)
        return bool(
            time.monotonic() + trial
            < min(self.budget.at(0.8), self.budget.at(1) - best["seconds"] * self.growth / 1.5)
        )

    def best(self) -> Row:
        """Scores every trial so far, since a gain counts as a share of the largest."""
        self.trials.require_one()
        rows = self.trials.finished()
        gains = np.array([self.baseline - math.log(row["perplexity"]) for row in rows])
        gains = (
            np.maximum(gains / gains.max(), 0) if gains.max() > 0 else np.exp(gains - gains.max())
        )
        for row, gain in zip(rows, gains.tolist(), strict=True):
            row["score"] = (
                gain * row["stability"] * (1 + row["coherence"]) / 2 / row["n_topics"] ** THRIFT
            )
        return max(rows, key=lambda row: row["score"])
