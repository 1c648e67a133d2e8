"""Hidden Markov models whose observations are symbols."""

import functools
from typing import Any, ClassVar

import numpy as np

from latens._checks import whole_number
from latens._types import Floats, Integers, Seed
from latens.hmm import _symbols
from latens.hmm._clustering import choose
from latens.hmm._excerpt import Excerpt
from latens.hmm._inference import wrong_shape
from latens.hmm._learner import Learner
from latens.hmm._model import HiddenMarkovModel
from latens.hmm._priors import Dirichlet
from latens.hmm._sequences import (
    READABLE,
    Matrix,
    Sequences,
    as_numbers,
    as_sequences,
    is_not_a_count,
)
from latens.hmm._trellis import Family, Parameters

MAX_PROBABILITIES = 1 << 27


class CategoricalHMM(HiddenMarkovModel):
    """Each step is one symbol: a number from 0, or a string.

    `emissionprob_[i, k]` is the probability of symbol k in state i. After a fit on strings,
    `symbols_` names its columns; it can also be assigned.

    >>> model = CategoricalHMM(2)
    >>> model.startprob_, model.transmat_ = [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]]
    >>> model.emissionprob_ = [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]]
    >>> model.symbols_ = ["normal", "cold", "dizzy"]
    >>> model.predict(["normal", "cold", "dizzy"])
    array([0, 0, 1])
    """

    _attributes: ClassVar = {"s": "startprob_", "t": "transmat_", "e": "emissionprob_"}
    _state: ClassVar = {"startprob_": "n", "transmat_": "nn", "emissionprob_": "nv"}
    _optional_state: ClassVar = (*HiddenMarkovModel._optional_state, "symbols_")
    emissionprob_: Floats
    emissionprob_prior: Any
    symbols_: Any

    def __init__(
        self,
        n_components: int = 1,
        startprob_prior: Any = 1.0,
        transmat_prior: Any = 1.0,
        *,
        emissionprob_prior: Any = 1.0,
        n_features: int | None = None,
        algorithm: str = "viterbi",
        random_state: Seed = None,
        n_iter: int = 1000,
        tol: float | None = None,
        verbose: bool = False,
        params: str = "ste",
        init_params: str = "ste",
        implementation: str = "log",
        n_init: int | str = "auto",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._set_up(locals())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        # The attribute also reports the alphabet that a fit found, which is not a setting.
        return {**super().get_params(deep), "n_features": self._n_features}

    def _convert(self, X: Any) -> Matrix:
        if type(X) is np.ndarray and X.shape[1:] == (1,) and X.dtype in READABLE:
            return X
        alphabet = vars(self).get("symbols_")
        return _symbols.encode(_symbols.as_column(X, alphabet), alphabet)

    def _n_columns(self, parameters: Parameters) -> int:
        return 1

    def _family(self, parameters: Parameters, n_columns: int) -> Family:
        probabilities = parameters["emissionprob_"]
        if probabilities.ndim != 2 or len(probabilities) != self.n_components:
            raise wrong_shape("emissionprob_", probabilities, f"({self.n_components}, symbols)")
        if "symbols_" in parameters and len(parameters["symbols_"]) != probabilities.shape[1]:
            wanted = f"a column for each of its {len(parameters['symbols_'])} symbols_"
            raise wrong_shape("emissionprob_", probabilities, wanted)
        return "categorical", probabilities

    def _check_values(self, sequences: Sequences, parameters: Parameters) -> None:
        _check_symbols(sequences, parameters["emissionprob_"].shape[1])

    def _emit(self, states: Integers, random: np.random.Generator) -> Matrix:
        codes = choose(self.emissionprob_, states, random)[:, None]
        return np.array(list(self.symbols_), object)[codes] if "symbols_" in vars(self) else codes

    def _mean_observations(self) -> Floats:
        return self.emissionprob_

    def _n_emission_parameters(self) -> int:
        return self.emissionprob_.size - self.n_components

    def _unencoded(self, X: Any, lengths: Any) -> Sequences:
        as_column = functools.partial(_symbols.as_column, alphabet=None)
        return as_sequences(X, lengths, None, self.n_components, as_column)

    def _witnesses(self, values: Matrix) -> Matrix:
        is_text = _symbols.is_text(values)
        return (_symbols.alphabet_of(values) if is_text else np.unique(as_numbers(values)))[:, None]

    def _learner(self, X: Any, lengths: Any, states: Any, kept: Parameters) -> Learner:
        alphabet = vars(self).get("symbols_") if "emissionprob_" in kept else None

        def convert(X: Any) -> Matrix:
            nonlocal alphabet
            column = _symbols.as_column(X, alphabet)
            if "emissionprob_" not in kept and _symbols.is_text(column):
                alphabet = _symbols.alphabet_of(column)
            return _symbols.encode(column, alphabet)

        sequences = as_sequences(X, lengths, states, self.n_components, convert)
        limit = MAX_PROBABILITIES // self.n_components
        if "emissionprob_" in kept:
            n_symbols = self._family(kept, 1)[1].shape[1]
        elif alphabet is not None:
            n_symbols = len(alphabet)
        elif self._n_features is not None:
            n_symbols = whole_number("n_features", self._n_features, 1, limit)
        else:
            n_symbols = (
                int(np.clip(np.fmax.reduce(sequences.values, None, initial=0), 0, limit - 1.0)) + 1
            )
        if self._n_features not in (None, n_symbols):
            raise ValueError(
                f"n_features is {self._n_features}, but there are {n_symbols} symbols. Omit it."
            )
        _check_symbols(sequences, n_symbols)
        learner = _Learner(sequences, self.n_components, n_symbols, self.emissionprob_prior)
        learner.found = {} if alphabet is None else {"symbols_": alphabet}
        return learner


def _check_symbols(sequences: Sequences, n_symbols: int) -> None:
    sequences.refuse(
        lambda block: is_not_a_count(block) | (block >= n_symbols),
        f"Symbols are whole numbers from 0 to {n_symbols - 1}, or NaN where one is missing.",
    )


class _Learner(Learner):
    def __init__(self, sequences: Sequences, n_states: int, n_symbols: int, prior: Any) -> None:
        super().__init__(sequences, n_states)
        self.n_symbols = n_symbols
        self.prior = Dirichlet("emissionprob_prior", prior, (n_states, n_symbols))

    def neutral(self) -> dict[str, Any]:
        values = self.excerpt.values
        counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=self.n_symbols) + 0.5
        return {"emissionprob_": np.tile(counts / counts.sum(), (self.n_states, 1))}

    def guess(self, excerpt: Excerpt, attempt: int, random: np.random.Generator) -> Integers:
        return excerpt.of_symbols(attempt, random)

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        if "e" not in letters:
            return {}
        counts = statistics.reshape(-1, self.n_symbols + 2, 8).mT.reshape(-1, self.n_symbols + 2)
        counts = counts[: self.n_states, : self.n_symbols]
        return {"emissionprob_": self.prior.mode(counts, old["emissionprob_"])}

    def log_prior(self, parameters: Parameters, letters: str) -> float:
        return self.prior.log_density(parameters["emissionprob_"]) if "e" in letters else 0
