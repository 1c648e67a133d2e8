"""The one EM loop: restarts, convergence, progress and checkpoints, for every iterative model.

Ctrl-C needs no code here. Python stops between steps, and the Rust core within them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar, cast

from latens import _deadline
from latens._progress import ProgressBar

if TYPE_CHECKING:
    from latens._checkpoint import Checkpoint

# One small change may be a turning point of an objective that is free to fall.
QUIET_ITERATIONS = 3

Parameters = TypeVar("Parameters")
Parameters_co = TypeVar("Parameters_co", covariant=True)


class Problem(Protocol[Parameters_co]):
    """A model bound to its data. It holds the statistics, so that they can stay in Rust."""

    def start(self) -> None:
        """Begin afresh, from new parameters."""

    def expect(self) -> float:
        """Gather the statistics of all the data, wherever it is, and return the objective."""

    def maximise(self) -> None:
        """Turn the statistics held into parameters."""

    def parameters(self) -> Parameters_co:
        """A copy of the current parameters."""


class Resumable(Problem[Parameters_co], Protocol):
    def snapshot(self) -> tuple[Any, Iterator[Any]]:
        """After an M-step: the small state, and the large arrays one at a time."""

    def restore(self, state: Any, tables: Iterator[Any]) -> None:
        """After `start`: go on from a snapshot."""

    def close(self) -> None:
        """Free what the fit has put on disk."""


class Schedule(NamedTuple):
    max_iter: int
    tol: float
    n_init: int
    # Whether `tol` is a change in the objective itself, and not a fraction of it.
    is_absolute: bool = False
    # A restart ends early if this many more steps like its last would not make it the best.
    horizon: float = math.inf

    def allowance(self, objective: float) -> float:
        return self.tol if self.is_absolute else self.tol * abs(objective)


@dataclass(frozen=True)
class Fit(Generic[Parameters]):
    parameters: Parameters
    history: list[float]
    converged: bool


def run_em(
    problem: Problem[Parameters],
    schedule: Schedule,
    *,
    label: str,
    progress: bool | None,
    checkpoint: "Checkpoint | None" = None,
) -> Fit[Parameters]:
    """The fit with the highest objective. Its history has the objective after each iteration.

    With a `checkpoint`, the problem must be `Resumable`.
    """
    first, objectives, best, best_objective = _begin(problem, checkpoint)
    with ProgressBar(label, progress) as bar:
        for attempt in range(first, schedule.n_init):
            if attempt > first:
                problem.start()
                objectives = []
            while True:
                objectives.append(problem.expect())
                converged = _has_converged(objectives, schedule)
                if converged or _must_stop(objectives, best_objective, schedule):
                    break
                if bar.is_due and len(objectives) > 1:
                    done = attempt + _estimate_progress(objectives, schedule)
                    bar.update(done / schedule.n_init, f"iteration {len(objectives) - 1}")
                problem.maximise()
                if checkpoint and checkpoint.is_due:
                    state, tables = cast(Resumable[Parameters], problem).snapshot()
                    place = attempt, objectives, best and vars(best), best_objective
                    checkpoint.save((place, state), tables)
            if bar.is_due:
                bar.update((attempt + 1) / schedule.n_init, f"iteration {len(objectives) - 1}")
            if best is None or objectives[-1] > best_objective:
                best = Fit(problem.parameters(), objectives[1:], converged)
                best_objective = objectives[-1]
            if _deadline.has_passed():
                break
    assert best is not None
    return best


def _begin(
    problem: Problem[Parameters], checkpoint: "Checkpoint | None"
) -> tuple[int, list[float], Fit[Parameters] | None, float]:
    """Starts or resumes. Returns the attempt and its objectives, and the best fit and objective."""
    problem.start()
    if not (saved := checkpoint and checkpoint.load()):
        return 0, [], None, -math.inf
    ((attempt, objectives, best, best_objective), state), tables = saved
    for _ in range(attempt):  # so that the starts still to come draw the same numbers
        problem.start()
    cast(Resumable[Parameters], problem).restore(state, tables)
    return attempt, objectives, best and Fit(**best), best_objective


def _must_stop(objectives: list[float], best: float, schedule: Schedule) -> bool:
    return (
        len(objectives) > schedule.max_iter
        or _is_hopeless(objectives, best, schedule.horizon)
        or (len(objectives) > 1 and _deadline.has_passed())
    )


def _has_converged(objectives: list[float], schedule: Schedule) -> bool:
    return schedule.tol > 0 and _has_slowed_to(objectives, schedule.allowance(objectives[-1]))


def _is_hopeless(objectives: list[float], best: float, horizon: float) -> bool:
    gap = best - objectives[-1]
    return horizon < math.inf and gap > 0 and _has_slowed_to(objectives, gap / horizon)


def _has_slowed_to(objectives: list[float], limit: float) -> bool:
    if len(objectives) <= QUIET_ITERATIONS:
        return False
    changes = [abs(new - old) for old, new in pairwise(objectives[-QUIET_ITERATIONS - 1 :])]
    # Small but growing changes are EM leaving a saddle point.
    return max(changes) <= limit and changes[-1] <= changes[0]


def _estimate_progress(objectives: list[float], schedule: Schedule) -> float:
    """Changes fall roughly with the square of the iteration, which foretells the last one."""
    change = abs(objectives[-1] - objectives[-2])
    by_tolerance = math.sqrt(schedule.allowance(objectives[-1]) / change) if change else 0
    return min(max(by_tolerance, (len(objectives) - 1) / schedule.max_iter), 1)
