"""Baum-Welch as a problem for the EM driver, and the plan of its restarts."""

import math
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias

import numpy as np

from latens._checks import generator, is_auto, real_number, whole_number
from latens._em import Fit, Schedule, run_em
from latens._types import Floats
from latens.hmm._acceleration import Leaps
from latens.hmm._learner import Learner
from latens.hmm._priors import Dirichlet
from latens.hmm._sequences import Sequences
from latens.hmm._starts import Starts
from latens.hmm._trellis import Parameters

if TYPE_CHECKING:
    from latens.hmm._model import HiddenMarkovModel

# The default tolerance, in log-likelihood for each step of the data.
TOLERANCE = 1e-8
# A restart is dropped once this many more steps like its last could not catch the best fit.
HORIZON = 200
# A state is unused if fewer steps than this are expected to be in it.
UNUSED = 1e-3

# The log-likelihood, and the expected starts, transitions and emissions.
Expectation: TypeAlias = tuple[float, Floats, Floats, Floats]


class Evidence(Protocol):
    """The training data, wherever it is."""

    n_steps: int
    # What a pass costs, in multiplications, however little data there is.
    least_work: ClassVar[float]

    def score(self, parameters: Parameters) -> float: ...

    def expect(self, parameters: Parameters) -> Expectation: ...

    def explain_impossible(self, parameters: Parameters) -> None:
        """Raise ValueError, naming the step that has probability zero."""


class EvidenceInMemory:
    least_work: ClassVar[float] = 0

    def __init__(self, model: "HiddenMarkovModel", sequences: Sequences) -> None:
        self._model, self._sequences, self.n_steps = model, sequences, len(sequences.values)

    def score(self, parameters: Parameters) -> float:
        return self._model._bind(parameters, self._sequences).core().score()

    def expect(self, parameters: Parameters) -> Expectation:
        return self._model._bind(parameters, self._sequences).core().expect()

    def explain_impossible(self, parameters: Parameters) -> None:
        self._model._bind(parameters, self._sequences).possible(-math.inf)


def train(
    model: "HiddenMarkovModel", learner: Learner, kept: Parameters, evidence: Evidence
) -> dict[str, Any]:
    """The attributes of the fitted model. `kept` has the parameters that are not to be drawn."""
    n, n_steps = model.n_components, evidence.n_steps
    # About the number of multiplications in one iteration.
    work = max(n_steps * n * (4 + learner.cost + n / 8), evidence.least_work)
    if is_auto(model.n_init):
        # Small problems can afford many starts, and those with many states need them.
        wanted = max(min(3e6 / work, 60), min(3 + n / 2, 16))
        n_init = max(int(min(wanted, 2e9 / work)), 1)
    else:
        n_init = whole_number("n_init", model.n_init, 1)
    n_init = n_init if len(kept) < len(model._attributes) else 1
    max_iter = whole_number("n_iter", model.n_iter, 0)
    tol = TOLERANCE * n_steps if model.tol is None else real_number("tol", model.tol, -math.inf)
    random = generator(model.random_state)
    progress = True if model.verbose and model.progress is None else model.progress

    def run(start: Parameters, max_iter: int, tol: float, n_init: int) -> Fit[dict[str, Any]]:
        problem = BaumWelch(
            model, learner, evidence, Starts(model, learner, start, random), max_iter
        )
        schedule = Schedule(max_iter, max(tol, 0), n_init, True, HORIZON if tol > 0 else math.inf)
        return run_em(problem, schedule, label=type(model).__name__, progress=progress)

    # On large data the restarts are compared roughly, and only the best is taken to the end.
    roughness = min(max(work / 1e4, 1), 300) if model.tol is None and n_init > 1 else 1
    fits = [run(kept, max_iter, tol * roughness, n_init)]
    if roughness > 1 and (left := max_iter - len(fits[0].history)):
        best = {name: fits[0].parameters[name] for name in model._attributes.values()}
        fits.append(run(best, left, tol, 1))
    history = np.concatenate([fit.history for fit in fits])
    return fits[-1].parameters | {
        "history_": history,
        "n_iter_": len(history),
        "converged_": fits[-1].converged and (roughness == 1 or len(fits) == 2),
        "_log_likelihoods": np.concatenate([fit.parameters["_log_likelihoods"] for fit in fits]),
    }


class BaumWelch:
    def __init__(
        self,
        model: "HiddenMarkovModel",
        learner: Learner,
        evidence: Evidence,
        starts: Starts,
        max_iter: int,
    ) -> None:
        n = model.n_components
        self.model, self.learner, self.starts, self.max_iter = model, learner, starts, max_iter
        self.evidence = evidence
        priors = {
            "s": Dirichlet("startprob_prior", model.startprob_prior, (n,)),
            "t": Dirichlet("transmat_prior", model.transmat_prior, (n, n)),
        }
        learned = (letter for letter in priors if letter in model.params)
        self.chain_priors = {model._attributes[letter]: priors[letter] for letter in learned}
        self.best: Parameters | None = None

    def start(self) -> None:
        self.current = self.starts.next(self.best)
        self.log_likelihoods: list[float] = []
        self.objectives: list[float] = []
        # Whoever sets a tolerance may be counting on plain EM, step for step.
        self.leaps = Leaps() if self.model.tol is None else None
        self.leap: dict[str, Any] | None = None

    def expect(self) -> float:
        if self.leaps and self.leap:
            ahead = self.current | self.learner.constrained(self.leap)
            score, objective = self._evaluate(ahead)
            self.leaps.report(gained=objective > self.objectives[-1])
            if objective > self.objectives[-1]:
                return self._accept(ahead, score, objective)
        return self._accept(self.current, *self._evaluate(self.current))

    def maximise(self) -> None:
        new = self.learner.maximise(self.current, self.emission_counts, self.model.params)
        for name, prior in self.chain_priors.items():
            new[name] = prior.mode(self.counts[name], self.current[name], keep_zeros=True)
        self.current = self.current | new
        self.leap = self.leaps.propose(self.current, self.objectives) if self.leaps else None

    def parameters(self) -> dict[str, Any]:
        """The driver asks for these only when they are the best so far."""
        self.best, unused = self.current, []
        if self.max_iter:
            visits = self.counts["startprob_"] + self.counts["transmat_"].sum(axis=0)
            unused = np.flatnonzero(visits < UNUSED).tolist()
        return self.current | {
            "unused_states_": unused,
            "_log_likelihoods": self.log_likelihoods[:-1],
        }

    def _evaluate(self, parameters: Parameters) -> tuple[float, float]:
        """The E-step. Returns the log-likelihood, and that plus the log prior."""
        if len(self.objectives) == self.max_iter:
            score = self.evidence.score(parameters)
        else:
            score, starts, moves, self.emission_counts = self.evidence.expect(parameters)
            self.counts = {"startprob_": starts, "transmat_": moves.reshape(len(starts), -1)}
        of_chain = (
            prior.log_density(parameters[name]) for name, prior in self.chain_priors.items()
        )
        return score, score + sum(of_chain) + self.learner.log_prior(parameters, self.model.params)

    def _accept(self, parameters: dict[str, Any], score: float, objective: float) -> float:
        if score == -math.inf:
            self.evidence.explain_impossible(parameters)
        self.current = parameters
        self.log_likelihoods.append(score)
        self.objectives.append(objective)
        return objective
