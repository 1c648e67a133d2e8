"""Baum-Welch as a problem for the EM driver."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from latens._types import Floats, Integers
from latens.hmm._priors import Dirichlet
from latens.hmm._sequences import Sequences
from latens.hmm._starts import Excerpt
from latens.hmm._trellis import Parameters

if TYPE_CHECKING:
    from latens.hmm._model import HiddenMarkovModel

# A state is unused if fewer steps than this are expected to be in it.
UNUSED = 1e-3


class Learner:
    """An emission family's part of a fit to `sequences`: its starts, M-step and prior."""

    def __init__(self, sequences: Sequences, n_states: int) -> None:
        self.sequences = sequences
        self.n_states = n_states
        # Attributes that describe the data, for the fitted model to keep.
        self.found: dict[str, Any] = {}

    @functools.cached_property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.sequences, self.n_states)

    def neutral(self) -> dict[str, Any]:
        """Parameters with which every state describes all of the data."""
        raise NotImplementedError

    def guess(self, attempt: int, random: np.random.Generator) -> Integers:
        """A state for each step of the excerpt."""
        raise NotImplementedError

    def tell_apart(
        self, parameters: Parameters, guess: Integers, random: np.random.Generator
    ) -> Parameters:
        """Changes to `parameters` that make the parts within each state differ."""
        return {}

    def loosen(self, fitted: Parameters) -> Parameters:
        """Make a start of parameters that were fitted to a guess. EM could never undo a zero."""
        return {name: 0.9 * fitted[name] + 0.1 * value for name, value in self.neutral().items()}

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        """New values of the parameters that `letters` names."""
        raise NotImplementedError

    def log_prior(self, parameters: Parameters, letters: str) -> float:
        """The part of the log prior that depends on the parameters that `letters` names."""
        return 0


class BaumWelch:
    n_shards = 1

    def __init__(
        self,
        model: "HiddenMarkovModel",
        learner: Learner,
        kept: Parameters,
        max_iter: int,
        random: np.random.Generator,
    ) -> None:
        n = model.n_components
        self.model, self.learner, self.kept, self.random = model, learner, kept, random
        self.max_iter = max_iter
        self.chain_priors = {
            "s": Dirichlet("startprob_prior", model.startprob_prior, (n,)),
            "t": Dirichlet("transmat_prior", model.transmat_prior, (n, n)),
        }
        self.attempt = 0

    def start(self) -> None:
        is_given = len(self.kept) == len(self.model._attributes)
        self.current = {**({} if is_given else self._draw()), **self.kept}
        self.log_likelihoods: list[float] = []
        self.attempt += 1

    def expect(self, shard: int) -> float:
        trellis = self.model._bind(self.current, self.learner.sequences)
        if len(self.log_likelihoods) == self.max_iter:
            score = trellis.core().score()
        else:
            score, starts, transitions, self.emission_counts = trellis.core().expect()
            self.chain_counts = {"s": starts, "t": transitions.reshape(len(starts), -1)}
        self.log_likelihoods.append(trellis.possible(score))
        letters = self.model.params
        for letter, prior in self.chain_priors.items():
            if letter in letters:
                score += prior.log_density(self.current[self.model._attributes[letter]])
        return score + self.learner.log_prior(self.current, letters)

    def maximise(self) -> None:
        letters = self.model.params
        new = self.learner.maximise(self.current, self.emission_counts, letters)
        for letter, prior in self.chain_priors.items():
            if letter in letters:
                name = self.model._attributes[letter]
                new[name] = prior.mode(
                    self.chain_counts[letter], self.current[name], keep_zeros=True
                )
        self.current = self.current | new

    def parameters(self) -> dict[str, Any]:
        unused = []
        if self.max_iter:
            visits = self.chain_counts["s"] + self.chain_counts["t"].sum(axis=0)
            unused = np.flatnonzero(visits < UNUSED).tolist()
        history = np.array(self.log_likelihoods[:-1])
        return self.current | {"unused_states_": unused, "_log_likelihoods": history}

    def _draw(self) -> dict[str, Any]:
        """A start: the parameters that fit a guess at the states of part of the data."""
        learner, n = self.learner, self.model.n_components
        even = np.full((n, n), 1 / n)
        drawn = {"startprob_": even[0].copy(), "transmat_": even, **learner.neutral()}
        if self.model._main_attribute() in self.kept:
            # A guess would number the states differently from the emissions that were given.
            return drawn if self.attempt == 0 else drawn | {"transmat_": self._jittered(even)}
        excerpt = learner.excerpt
        if self.attempt % 4 == 0 and _is_left_to_right(self.kept.get("transmat_", even)):
            guess = excerpt.in_equal_parts()
        else:
            guess = learner.guess(self.attempt, self.random)
        labelled = Sequences(excerpt.values, excerpt.lengths, guess[:, None])
        drawn |= learner.tell_apart(drawn, guess, self.random)
        # A covariance needs the right mean, so the second pass improves on the first.
        for _ in range(2):
            trellis = self.model._bind(drawn, labelled)
            score, _, moves, counts = trellis.core().expect()
            trellis.possible(score)
            drawn |= learner.loosen(
                learner.maximise(drawn, counts, "".join(self.model._attributes))
            )
        moves = moves.reshape(n, n) + even
        transitions = self._jittered(moves / moves.sum(axis=1, keepdims=True))
        return drawn | {"transmat_": transitions}

    def _jittered(self, transitions: Floats) -> Floats:
        n = len(transitions)
        return 0.9 * transitions + 0.1 * self.random.dirichlet(np.ones(n), n)


def _is_left_to_right(transitions: Floats) -> bool:
    return transitions.ndim == 2 and not np.tril(transitions, -1).any()
