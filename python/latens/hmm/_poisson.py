"""Hidden Markov models whose observations are counts of events."""

from typing import Any, ClassVar

import numpy as np

from latens._types import Floats, Integers, Seed
from latens.hmm._clustering import mean_of_present
from latens.hmm._excerpt import Excerpt
from latens.hmm._learner import Learner
from latens.hmm._model import HiddenMarkovModel
from latens.hmm._priors import LEAST_WEIGHT, setting
from latens.hmm._sequences import Matrix, Sequences, check_counts
from latens.hmm._trellis import Family, Parameters


class PoissonHMM(HiddenMarkovModel):
    """Each step is a row of independent counts. `lambdas_[i]` holds their means in state i."""

    _attributes: ClassVar = {"s": "startprob_", "t": "transmat_", "l": "lambdas_"}
    _state: ClassVar = {"startprob_": "n", "transmat_": "nn", "lambdas_": "nd"}
    lambdas_: Floats
    lambdas_prior: Any
    lambdas_weight: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        lambdas_prior: Any = 0.0,
        lambdas_weight: Any = 0.0,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 1000,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "stl",
        init_params: str = "stl",
        implementation: str = "log",
        *,
        n_init: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._set_up(locals())

    def _family(self, parameters: Parameters, n_columns: int) -> Family:
        shape = self.n_components, n_columns
        return "poisson", self._by_state_and_column(parameters, "lambdas_", shape)

    def _check_values(self, sequences: Sequences, parameters: Parameters) -> None:
        check_counts(sequences)

    def _emit(self, states: Integers, random: np.random.Generator) -> Matrix:
        return random.poisson(self.lambdas_[states])

    def _mean_observations(self) -> Floats:
        return self.lambdas_

    def _n_emission_parameters(self) -> int:
        return self.lambdas_.size

    def _learner(self, X: Any, lengths: Any, states: Any, kept: Parameters) -> Learner:
        return _Learner(self._training_data(X, lengths, states), self)


class _Learner(Learner):
    def __init__(self, sequences: Sequences, model: PoissonHMM) -> None:
        super().__init__(sequences, model.n_components)
        shape = model.n_components, sequences.values.shape[1]
        self.prior_events = setting("lambdas_prior", model.lambdas_prior, shape, low=0)
        self.prior_steps = setting("lambdas_weight", model.lambdas_weight, shape, low=0)

    def neutral(self) -> dict[str, Any]:
        values = self.excerpt.values
        return {
            "lambdas_": np.tile(mean_of_present(values) + 0.5 / len(values), (self.n_states, 1))
        }

    def guess(self, excerpt: Excerpt, attempt: int, random: np.random.Generator) -> Integers:
        # The root of a Poisson count has about the same variance at every rate.
        roots = np.sqrt(excerpt.values)
        return excerpt.of_points(np.nan_to_num(roots - mean_of_present(roots)), attempt, random)

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        if "l" not in letters:
            return {}
        events, steps = statistics.reshape(self.n_states, 2, -1).swapaxes(0, 1)
        is_seen = steps > LEAST_WEIGHT
        rates = np.divide(events, steps, out=old["lambdas_"].copy(), where=is_seen)
        # As in hmmlearn, the prior is weighed against all steps, not against the state's own.
        total = steps.sum(axis=0)
        shrunk = self.prior_events + total * rates
        return {"lambdas_": np.divide(shrunk, self.prior_steps + total, out=rates, where=is_seen)}
