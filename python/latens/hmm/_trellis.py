"""Puts questions to the core, and explains why when the data turns out to be impossible."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from latens import _core
from latens._checks import thread_count
from latens._types import Floats, Integers
from latens.hmm._results import Filtered, Path, Smoothed
from latens.hmm._sequences import Sequences

# Arrays by the name of their attribute. A model's `__dict__` is one of these.
Parameters: TypeAlias = Mapping[str, Any]
# An emission family as the core takes it: a name, and then arrays.
Family: TypeAlias = tuple[Any, ...]

# Below this many terms, a job takes less time than giving up the GIL and taking it back.
TINY_JOB = 1 << 14
MAX_PATH_STEPS = 10**9


@dataclass(slots=True)
class Trellis:
    """A model with its data. `check_values` raises for a value that no such model allows."""

    start: Floats
    transitions: Floats
    family: Family
    sequences: Sequences
    check_values: Callable[[Sequences, Parameters], None]
    parameters: Parameters
    n_jobs: int | None

    def check(self) -> None:
        self.check_values(self.sequences, self.parameters)

    def threads(self, effort: int = 1) -> int:
        is_tiny = self.sequences.values.size * self.transitions.size * effort < TINY_JOB
        return 0 if is_tiny else thread_count(self.n_jobs)

    def core(self, effort: int = 1) -> _core.Hmm:
        model, data = (self.start, self.transitions, self.family), self.sequences
        return _core.Hmm(*model, data.values, data.lengths, data.states, self.threads(effort))

    def score(self) -> float:
        score = self.core().score()
        if score == -math.inf:
            self.check()
        return score

    def score_sequences(self) -> Floats:
        scores = self.core().score_sequences()
        if scores.min() == -math.inf:
            self.check()
        return scores

    def viterbi(self) -> Path:
        path = np.empty(len(self.sequences.values), np.int64)
        return Path(self.possible(self.core().viterbi(path)), path)

    def smooth(self) -> Smoothed:
        posteriors = self._by_step_and_state()
        return Smoothed(self.possible(self.core().posteriors(posteriors)), posteriors)

    def posterior_path(self) -> Path:
        path = self.smooth().posteriors.argmax(axis=1)
        along_path = replace(self, sequences=replace(self.sequences, states=path[:, None]))
        return Path(along_path.score(), path)

    def filter(self) -> Filtered:
        result = Filtered(self._by_step_and_state(), np.empty(len(self.sequences.values)))
        self.possible(self.core().filter(*result))
        return result

    def n_best(self, n: int) -> list[Path]:
        n_steps = len(self.sequences.values)
        n = min(n, len(self.start) ** min(n_steps, 64))
        paths = self._core_for_paths(n).n_best(n)
        self.possible(paths[0][0] if paths else -math.inf)
        return [Path(*path) for path in paths]

    def sample_paths(self, n: int, seed: int) -> Integers:
        core = self._core_for_paths(n)
        paths = np.empty((n, len(self.sequences.values)), np.int64)
        self.possible(core.sample_paths(seed, paths))
        return paths

    def possible(self, score: float) -> float:
        """`score`, unless it shows that the data has probability zero."""
        if score > -math.inf:
            return score
        self.check()
        predictive = np.empty(len(self.sequences.values))
        self.core().filter(self._by_step_and_state(), predictive)
        step = self.sequences.name_step(int(np.argmax(~(predictive > -math.inf))))
        raise ValueError(impossible(step, self.sequences.states is not None))

    def _by_step_and_state(self) -> Floats:
        return np.empty((len(self.sequences.values), len(self.start)))

    def _core_for_paths(self, n: int) -> _core.Hmm:
        self.sequences.require_one("a search for paths")
        values = self.sequences.values
        # Each path also costs as much as some dozens of steps to keep.
        if n * (len(values) + 32) > MAX_PATH_STEPS:
            raise ValueError(
                f"{n:,} paths of {len(values):,} steps are over the limit of "
                f"{MAX_PATH_STEPS:,} steps in all. Ask for fewer."
            )
        return self.core(effort=n)


def impossible(step: str, has_states: bool = False) -> str:
    cause = "the states given, and for zeros" if has_states else "zeros"
    return (
        f"X has probability zero: no state that is possible at {step} can produce it. "
        f"Check {cause} in the model's probabilities."
    )
