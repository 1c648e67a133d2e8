"""What every hidden Markov model can say once it has parameters."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import NotFittedError

from latens import _core
from latens._arrays import check_size
from latens._checks import generator, one_of, whole_number
from latens._types import Floats, Integers, Seed
from latens.hmm._results import Filtered, Forecast, Path, Sample, Smoothed
from latens.hmm._sequences import BLOCK_VALUES, Matrix, Sequences, as_numbers, as_sequences
from latens.hmm._stream import Stream
from latens.hmm._trellis import TINY_JOB, Family, Parameters, Trellis


def as_parameter(name: str, value: Any) -> Floats:
    try:
        return np.asarray(value.toarray() if hasattr(value, "toarray") else value, np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be an array of numbers: {error}") from None


def wrong_shape(name: str, value: Floats, wanted: str) -> ValueError:
    return ValueError(f"{name} has shape {value.shape}, and this model needs {wanted}.")


class Inference:
    """`X` is one sequence, several end to end with their `lengths`, or a list of matrices.

    NaN marks a missing value. `states` gives the state at each step, or -1 where it is unknown.
    """

    # Each parameter's attribute, by its letter in `params`. The third tells the states apart.
    _attributes: ClassVar[Mapping[str, str]]
    n_components: int
    algorithm: str
    random_state: Seed
    n_jobs: int | None
    startprob_: Floats
    transmat_: Floats

    def __setattr__(self, name: str, value: Any) -> None:
        is_parameter = name in self._attributes.values()
        super().__setattr__(name, as_parameter(name.lstrip("_"), value) if is_parameter else value)

    def score(self, X: Any, lengths: Any = None, *, states: Any = None) -> float:
        """The log-likelihood, which is -inf for data that the model cannot produce."""
        is_plain = lengths is None and states is None and type(X) is np.ndarray
        if is_plain and X.size * self.n_components**2 < TINY_JOB:
            # The usual way takes longer than such a job. It is needed only to explain a failure.
            try:
                model = self._checked(self.__dict__, X.shape[1])
                if (score := _core.Hmm(*model, X, None, None, 0).score()) > -math.inf:
                    return score
            except (IndexError, TypeError, ValueError):
                pass
        return self._trellis(X, lengths, states).score()

    def score_sequences(self, X: Any, lengths: Any = None, *, states: Any = None) -> Floats:
        """The log-likelihood of each sequence."""
        return self._trellis(X, lengths, states).score_sequences()

    def score_samples(self, X: Any, lengths: Any = None, *, states: Any = None) -> Smoothed:
        """The log-likelihood, and each step's state probabilities given its whole sequence."""
        return self._trellis(X, lengths, states).smooth()

    def predict_proba(self, X: Any, lengths: Any = None, *, states: Any = None) -> Floats:
        """Each step's state probabilities given its whole sequence."""
        return self.score_samples(X, lengths, states=states).posteriors

    def decode(
        self, X: Any, lengths: Any = None, algorithm: str | None = None, *, states: Any = None
    ) -> Path:
        """A path, with the log-probability of it and `X` together.

        "viterbi" gives the likeliest path. "map" gives the likeliest state at each step, which
        can make a path that is impossible as a whole.
        """
        algorithm = one_of("algorithm", algorithm or self.algorithm, ("viterbi", "map"))
        trellis = self._trellis(X, lengths, states)
        return trellis.viterbi() if algorithm == "viterbi" else trellis.posterior_path()

    def predict(self, X: Any, lengths: Any = None, *, states: Any = None) -> Integers:
        """The path that `decode` finds."""
        return self.decode(X, lengths, states=states).path

    def n_best(self, X: Any, n: int, *, states: Any = None) -> list[Path]:
        """The `n` likeliest paths of one sequence, or all if fewer are possible."""
        return self._trellis(X, None, states).n_best(whole_number("n", n, 1))

    def sample_paths(
        self, X: Any, n: int = 1, *, states: Any = None, random_state: Seed = None
    ) -> Integers:
        """`n` paths of one sequence, one in each row, drawn from the posterior."""
        seed = int(self._generator(random_state).integers(2**63))
        return self._trellis(X, None, states).sample_paths(whole_number("n", n, 1), seed)

    def filter(self, X: Any, lengths: Any = None, *, states: Any = None) -> Filtered:
        """Each step's state probabilities given the steps up to it, and its log-probability
        given the steps before it."""
        return self._trellis(X, lengths, states).filter()

    def stream(self) -> Stream:
        """A filter that takes observations as they come, in constant memory."""
        return Stream(self)

    def forecast(self, X: Any, steps: int) -> Forecast:
        """The state probabilities and the mean observation for the `steps` after one sequence."""
        sequences = self._trellis(X, None, None).sequences
        sequences.require_one("a forecast")
        values = sequences.values
        stream, rows = self.stream(), BLOCK_VALUES // len(self.startprob_)
        for first in range(0, len(values), rows):
            stream.update(values[first : first + rows])
        return stream.forecast(steps)

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None
    ) -> Sample:
        """A new sequence and its states. The first state is `currstate`, if that is given."""
        core, random = self._without_data().core(), self._generator(random_state)
        start = self.startprob_
        if currstate is None:
            currstate = int(random.choice(len(start), p=start / start.sum()))
        width = self._n_columns(vars(self))
        check_size(8 * whole_number("n_samples", n_samples, 0) * (1 + width), "Ask for fewer.")
        states = np.empty(n_samples, np.int64)
        first = whole_number("currstate", currstate, 0, len(start) - 1)
        core.walk(first, int(random.integers(2**63)), states)
        return Sample(self._emit(states, random), states)

    def get_stationary_distribution(self) -> Floats:
        """State probabilities that a transition leaves unchanged."""
        if "transmat_" not in vars(self):
            raise self._unfitted()
        moves = self.transmat_ - np.diag(self.transmat_.diagonal())
        # The diagonal would hide the rare moves of a sticky chain in its rounding.
        flows = (moves - np.diag(moves.sum(axis=1))) / (moves.max() or 1)
        equations = np.vstack([flows.T, np.ones(len(flows))])
        solution = np.linalg.lstsq(equations, np.r_[np.zeros(len(flows)), 1])[0].clip(0)
        return np.asarray(solution / solution.sum())

    def aic(self, X: Any, lengths: Any = None) -> float:
        """Akaike's information criterion. Lower is better."""
        return -2 * self.score(X, lengths) + 2 * self._n_parameters()

    def bic(self, X: Any, lengths: Any = None) -> float:
        """The Bayesian information criterion. Lower is better."""
        trellis = self._trellis(X, lengths, None)
        return -2 * trellis.score() + self._n_parameters() * math.log(len(trellis.sequences.values))

    @classmethod
    def _main_attribute(cls) -> str:
        return list(cls._attributes.values())[2]

    def _n_parameters(self) -> int:
        return self.n_components**2 - 1 + self._n_emission_parameters()

    def _generator(self, random_state: Seed) -> np.random.Generator:
        return generator(self.random_state if random_state is None else random_state)

    def _trellis(self, X: Any, lengths: Any, states: Any) -> Trellis:
        if type(X) is not np.ndarray:
            self._check_column_names(X)
        sequences = as_sequences(X, lengths, states, self.n_components, self._convert)
        return self._bind(self.__dict__, sequences)

    def _without_data(self) -> Trellis:
        """A trellis that serves to check the parameters."""
        try:
            width = self._n_columns(vars(self))
        except KeyError:
            raise self._unfitted() from None
        return self._bind(vars(self), Sequences(np.full((1, width), np.nan)))

    def _bind(self, parameters: Parameters, sequences: Sequences) -> Trellis:
        model = self._checked(parameters, sequences.values.shape[1])
        return Trellis(*model, sequences, self._check_values, parameters, self.n_jobs)

    def _checked(self, parameters: Parameters, n_columns: int) -> tuple[Floats, Floats, Family]:
        """The model as the core takes it. The shapes are checked here and the values there."""
        n = self.n_components
        try:
            start, transitions = parameters["startprob_"], parameters["transmat_"]
            family = self._family(parameters, n_columns)
        except KeyError:
            raise self._unfitted() from None
        if start.shape != (n,):
            raise wrong_shape("startprob_", start, f"({n},)")
        if transitions.shape != (n, n):
            raise wrong_shape("transmat_", transitions, f"({n}, {n})")
        return start, transitions, family

    def _by_state_and_column(
        self, parameters: Parameters, name: str, shape: tuple[int, ...]
    ) -> Floats:
        """The parameter `name`, which must have `shape`, of which the last is the data's width."""
        value: Floats = parameters[name]
        if value.shape == shape:
            return value
        if value.shape[:-1] == shape[:-1]:
            raise ValueError(
                f"X has {shape[-1]} columns, and the model's {name} has {value.shape[-1]}. "
                "Give a row for each step and a column for each feature."
            )
        raise wrong_shape(name, value, str(shape))

    def _unfitted(self) -> Exception:
        absent = [name.lstrip("_") for name in self._attributes.values() if name not in vars(self)]
        error: Exception = NotFittedError(
            f"This {type(self).__name__} has no {', '.join(absent)}. Call fit, or assign them."
        )
        return error

    def _check_column_names(self, X: Any) -> None:
        fitted, given = vars(self).get("feature_names_in_"), column_names(X)
        if fitted is not None and given is not None and list(fitted) != list(given):
            raise ValueError(
                f"X has the columns {list(given)}, and the model was fitted on {list(fitted)}. "
                "Give the same ones, in that order."
            )

    # What each emission family supplies.

    def _convert(self, X: Any) -> Matrix:
        return as_numbers(X)

    def _n_columns(self, parameters: Parameters) -> int:
        """The width of the data that these parameters describe."""
        shape = parameters[self._main_attribute()].shape
        return int(shape[-1]) if shape else 1

    def _family(self, parameters: Parameters, n_columns: int) -> Family:
        raise NotImplementedError

    def _check_values(self, sequences: Sequences, parameters: Parameters) -> None:
        """Raise ValueError for a value that no model of this family can produce."""
        raise NotImplementedError

    def _emit(self, states: Integers, random: np.random.Generator) -> Matrix:
        raise NotImplementedError

    def _mean_observations(self) -> Floats:
        raise NotImplementedError

    def _n_emission_parameters(self) -> int:
        raise NotImplementedError


def column_names(X: Any) -> Matrix | None:
    """A data frame's column names, if it has several and all are strings."""
    names = list(getattr(X[0] if isinstance(X, list | tuple) and X else X, "columns", ()))
    is_named = len(names) > 1 and all(isinstance(name, str) for name in names)
    return np.array(names, object) if is_named else None
