"""What an emission family must supply for a fit."""

import functools
from typing import Any

import numpy as np

from latens._types import Floats, Integers
from latens.hmm._excerpt import Excerpt
from latens.hmm._sequences import Sequences
from latens.hmm._trellis import Parameters


class Learner:
    """An emission family's part of a fit to `sequences`: its starts, M-step and prior."""

    def __init__(self, sequences: Sequences, n_states: int) -> None:
        self.sequences = sequences
        self.n_states = n_states
        # About the number of multiplications that one state takes for one step.
        self.cost: float = sequences.values.shape[1]
        # Attributes that describe the data, for the fitted model to keep.
        self.found: dict[str, Any] = {}

    @functools.cached_property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.sequences, self.n_states)

    def neutral(self) -> dict[str, Any]:
        """Parameters with which every state describes all of the data."""
        raise NotImplementedError

    def guess(self, excerpt: Excerpt, attempt: int, random: np.random.Generator) -> Integers:
        """A state for each step of the excerpt."""
        raise NotImplementedError

    def tell_apart(
        self, parameters: Parameters, guess: Integers, random: np.random.Generator
    ) -> Parameters:
        """Changes to `parameters` that make the parts within each state differ."""
        return {}

    def loosen(self, fitted: Parameters) -> Parameters:
        """Make a start of parameters that were fitted to a guess. EM could never undo a zero."""
        neutral = self.neutral()
        return {name: 0.9 * value + 0.1 * neutral[name] for name, value in fitted.items()}

    def maximise(self, old: Parameters, statistics: Floats, letters: str) -> dict[str, Any]:
        """New values of the parameters that `letters` names."""
        raise NotImplementedError

    def constrained(self, parameters: Parameters) -> dict[str, Any]:
        """The nearest values, for these of the parameters, that an M-step could give."""
        return dict(parameters)

    def log_prior(self, parameters: Parameters, letters: str) -> float:
        """The part of the log prior that depends on the parameters that `letters` names."""
        return 0
