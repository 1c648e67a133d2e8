"""Hidden Markov models whose observations are counts of symbols."""

from typing import Any, ClassVar

import numpy as np

from latens._checks import whole_number
from latens._types import Floats, Integers, Seed
from latens.hmm._clustering import mean_of_present
from latens.hmm._excerpt import Excerpt
from latens.hmm._learner import Learner
from latens.hmm._model import HiddenMarkovModel
from latens.hmm._priors import Dirichlet, setting
from latens.hmm._sequences import Matrix, Sequences, blocks, check_counts
from latens.hmm._trellis import Family, Parameters, Trellis


class MultinomialHMM(HiddenMarkovModel):
    """Each step is a row of counts: how often each symbol came up in some trials.

    `emissionprob_[i, k]` is the probability of symbol k in one trial in state i. `n_trials`, if
    given, is what each row must add up to. For one symbol a step, use `CategoricalHMM`.
    """

    _attributes: ClassVar = {"s": "startprob_", "t": "transmat_", "e": "emissionprob_"}
    _state: ClassVar = {"startprob_": "n", "transmat_": "nn", "emissionprob_": "nv"}
    _optional_state: ClassVar = (*HiddenMarkovModel._optional_state, "n_trials_")
    emissionprob_: Floats
    n_trials: Any

    def __init__(
        self,
        n_components: int = 1,
        n_trials: Any = None,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 1000,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        *,
        n_init: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._set_up(locals())

    def _family(self, parameters: Parameters, n_columns: int) -> Family:
        shape = self.n_components, n_columns
        return "multinomial", self._by_state_and_column(parameters, "emissionprob_", shape)

    def score(self, X: Any, lengths: Any = None, *, states: Any = None) -> float:
        """The log-likelihood, which is -inf for data that the model cannot produce."""
        return self._trellis(X, lengths, states).score()

    def _trellis(self, X: Any, lengths: Any, states: Any) -> Trellis:
        trellis = super()._trellis(X, lengths, states)
        self._check_trials(trellis.sequences)
        return trellis

    def _check_values(self, sequences: Sequences, parameters: Parameters) -> None:
        check_counts(sequences)

    def _check_trials(self, sequences: Sequences) -> None:
        if self.n_trials is None:
            return
        wanted = setting("n_trials", self.n_trials, (len(sequences.values),), low=0)
        for first, block in blocks(sequences.values):
            totals = block.sum(axis=1, dtype=np.float64)
            if len(rows := np.flatnonzero(abs(totals - wanted[first : first + len(block)]) > 0)):
                raise ValueError(
                    f"X adds up to {totals[rows[0]]:g} at {sequences.name_step(first + rows[0])}, "
                    f"and n_trials is {wanted[first + rows[0]]:g}. Leave n_trials out to allow any."
                )

    def _trials(self) -> int:
        trials = vars(self).get("n_trials_") if self.n_trials is None else self.n_trials
        if trials is None or np.ndim(trials):
            raise ValueError(
                "The number of trials in a new step is unknown. Set n_trials to one number."
            )
        return whole_number("n_trials", trials, 0)

    def _emit(self, states: Integers, random: np.random.Generator) -> Matrix:
        probabilities = self.emissionprob_ / self.emissionprob_.sum(axis=1, keepdims=True)
        return random.multinomial(self._trials(), probabilities[states])

    def _mean_observations(self) -> Floats:
        return self._trials() * self.emissionprob_

    def _n_emission_parameters(self) -> int:
        return self.emissionprob_.size - self.n_components

    def _witnesses(self, values: Matrix) -> Matrix:
        """The rows with the fewest trials and the most."""
        totals = values.sum(axis=1, dtype=np.float64)
        return values[[np.nan_to_num(totals, nan=np.inf).argmin(), np.nan_to_num(totals).argmax()]]

    def _learner(self, X: Any, lengths: Any, states: Any, kept: Parameters) -> Learner:
        sequences = self._training_data(X, lengths, states)
        if sequences.values.shape[1] == 1:
            raise ValueError(
                "X has one column, and MultinomialHMM needs a column of counts for each symbol. "
                "For one symbol a step, use CategoricalHMM."
            )
        self._check_trials(sequences)
        learner = _Learner(sequences, self.n_components)
        totals = (block.sum(axis=1, dtype=np.float64) for _, block in blocks(sequences.values))
        extremes = [bound.reduce(part) for part in totals for bound in (np.fmin, np.fmax)]
        if (least := np.fmin.reduce(extremes)) == np.fmax.reduce(extremes):
            learner.found = {"n_trials_": int(least)}
        return learner


class _Learner(Learner):
    flat = Dirichlet("emissionprob_prior", 1, ())

    def neutral(self) -> dict[str, Any]:
        counts = np.nansum(self.excerpt.values, axis=0) + 0.5
        return {"emissionprob_": np.tile(counts / counts.sum(), (self.n_states, 1))}

    def guess(self, excerpt: Excerpt, attempt: int, random: np.random.Generator) -> Integers:
        counts = excerpt.values
        roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))
        points = np.nan_to_num(roots - mean_of_present(roots))
        return excerpt.of_points(points, attempt, random)

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        counts = statistics.reshape(self.n_states, -1)
        return (
            {"emissionprob_": self.flat.mode(counts, old["emissionprob_"])}
            if "e" in letters
            else {}
        )
