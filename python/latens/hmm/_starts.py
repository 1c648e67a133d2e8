"""Where each run of EM begins: at the parameters that fit a guess at the states of an excerpt.

The first guesses are fresh. Most later ones repair the best fit so far, whose usual fault is two
states where the data has one, and one where it has two (Ueda et al. 2000, "SMEM algorithm for
mixture models").
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import linear_sum_assignment, quadratic_assignment

from latens._types import Floats, Integers
from latens.hmm._learner import Learner
from latens.hmm._sequences import Sequences
from latens.hmm._trellis import Parameters, Trellis

if TYPE_CHECKING:
    from latens.hmm._model import HiddenMarkovModel

FRESH_STARTS = 3
MAX_REPAIRS_COMPARED = 8


class Starts:
    """`kept` has the parameters that every start shares."""

    def __init__(
        self,
        model: "HiddenMarkovModel",
        learner: Learner,
        kept: Parameters,
        random: np.random.Generator,
    ) -> None:
        self.model, self.learner, self.kept, self.random = model, learner, kept, random
        self.even = np.full((model.n_components,) * 2, 1 / model.n_components)
        self.emission_attributes = dict(list(model._attributes.items())[2:])
        self.attempt, self.n_fresh = -1, 0

    def next(self, best: Parameters | None) -> dict[str, Any]:
        self.attempt += 1
        return {**self._draw(best), **self.kept}

    def _draw(self, best: Parameters | None) -> dict[str, Any]:
        if all(name in self.kept for name in self.emission_attributes.values()):
            return self._chain(self._jittered(self.even) if best else self.even.copy())
        excerpt = self.learner.excerpt
        if self.attempt % 4 == 0 and _is_left_to_right(self.kept.get("transmat_", self.even)):
            return self._fitted_to(excerpt.in_order(self.random if best else None))
        if best and self.attempt >= FRESH_STARTS and self.attempt % 3 != 2 and len(self.even) > 2:
            return self._repaired(best)
        self.n_fresh += 1
        guess = self.learner.guess(excerpt, self.n_fresh - 1, self.random)
        return self._fitted_to(self._renumbered(guess))

    def _renumbered(self, guess: Integers) -> Integers:
        """The guess, with its states numbered to suit the parameters that were given."""
        excerpt, n = self.learner.excerpt, len(self.even)
        transitions = self.kept.get("transmat_", self.even)
        if (excerpt.known >= 0).any() or transitions.shape != (n, n):
            return guess
        affinities = np.zeros((n, n))
        if self.model._main_attribute() in self.kept:
            np.add.at(affinities, guess, self._on_excerpt(self._neutral()).smooth().posteriors)
            numbers = linear_sum_assignment(affinities, maximize=True)[1]
        elif _is_left_to_right(transitions):
            times = np.bincount(guess, excerpt.progress, n) / np.bincount(guess, None, n).clip(1)
            numbers = np.argsort(np.argsort(times))
        elif "transmat_" in self.kept:
            guess = self._smoothed(guess)
            np.add.at(affinities, (guess[:-1], guess[1:]), 1)
            options: Any = {"maximize": True, "P0": "randomized", "rng": self.random}
            logs = np.log(transitions.clip(1e-6))
            orders = [quadratic_assignment(affinities, logs, "faq", options) for _ in range(8)]
            numbers = max(orders, key=lambda order: order.fun).col_ind
        else:
            return guess
        return np.asarray(numbers[guess], np.int64)

    def _smoothed(self, guess: Integers) -> Integers:
        """The guess without the stray steps that would pass for transitions."""
        for _ in range(3):
            guess = self._on_excerpt(self._fitted_to(guess)).viterbi().path
        return guess

    def _repaired(self, best: Parameters) -> dict[str, Any]:
        """Merges two states that overlap and splits another, trying several such changes."""
        random, n = self.random, len(self.even)
        # With every transition allowed, any stretch of the data is a possible sequence.
        trellis = self._on_excerpt({**best, **self._chain(self._jittered(best["transmat_"]))})
        posteriors, surprises = trellis.smooth().posteriors, -trellis.filter().log_predictive
        states = posteriors.argmax(axis=1)
        shared, sizes = np.einsum("ti,tj->ij", posteriors, posteriors), posteriors.sum(axis=0) + 1
        # The share of state i's steps that state j could take over, which is all if it has none.
        overlaps = (shared + 1 / n) / sizes[:, None] * (1 - np.eye(n))
        surprise = np.einsum("t,ti->i", surprises - surprises.mean(), posteriors) / sizes
        odds_of_split = sizes * np.exp((surprise - surprise.max()).clip(-20))
        starts = []
        for _ in range(min(n - 2, MAX_REPAIRS_COMPARED)):
            freed, heir = divmod(_pick(overlaps.ravel() ** 3, random), n)
            split = _pick(odds_of_split * ~np.isin(np.arange(n), (freed, heir)), random)
            known = np.select([states == freed, states == split], [heir, -1], states)
            excerpt = self.learner.excerpt.knowing(known)
            guess = self.learner.guess(excerpt, int(random.integers(6)), random)
            starts.append(self._fitted_to(self._renumbered(guess)))
        return max(starts, key=lambda start: self._on_excerpt(start).score())

    def _fitted_to(self, guess: Integers) -> dict[str, Any]:
        learner, start = self.learner, self._neutral()
        letters = "".join(
            k for k, name in self.emission_attributes.items() if name not in self.kept
        )
        start |= {**learner.tell_apart(start, guess, self.random), **self._kept_emissions()}
        # A covariance needs the right mean, so the second pass improves on the first.
        for _ in range(2):
            trellis = self._on_excerpt(start, guess)
            score, _, moves, counts = trellis.core().expect()
            trellis.possible(score)
            start |= learner.loosen(learner.maximise(start, counts, letters))
        moves = moves.reshape(self.even.shape) + self.even
        return start | self._chain(self._jittered(moves / moves.sum(axis=1, keepdims=True)))

    def _on_excerpt(self, parameters: Parameters, states: Integers | None = None) -> Trellis:
        excerpt, column = self.learner.excerpt, None if states is None else states[:, None]
        return self.model._bind(parameters, Sequences(excerpt.values, excerpt.lengths, column))

    def _neutral(self) -> dict[str, Any]:
        return self._chain(self.even.copy()) | self.learner.neutral() | self._kept_emissions()

    def _kept_emissions(self) -> dict[str, Any]:
        return {
            name: self.kept[name] for name in self.emission_attributes.values() if name in self.kept
        }

    def _chain(self, transitions: Floats) -> dict[str, Any]:
        return {"startprob_": self.even[0].copy(), "transmat_": transitions}

    def _jittered(self, transitions: Floats) -> Floats:
        n = len(transitions)
        return 0.9 * transitions + 0.1 * self.random.dirichlet(np.ones(n), n)


def _pick(odds: Floats, random: np.random.Generator) -> int:
    return int(random.choice(len(odds), p=odds / odds.sum()))


def _is_left_to_right(transitions: Floats) -> bool:
    return transitions.ndim == 2 and not np.tril(transitions, -1).any()
