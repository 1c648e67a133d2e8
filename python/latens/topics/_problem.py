"""What the EM problems of the topic models share: a solver, and state that can be saved."""

from collections.abc import Iterator
from typing import Any, ClassVar

from latens._types import Floats
from latens.topics._sharded_counts import ShardedCounts
from latens.topics._sharded_solver import ShardedSolver
from latens.topics._solver import Solver, Table
from latens.topics._task import Task


def solver_for(task: Task, kind: Any, pseudo_counts: Floats | None, *settings: Any) -> Solver:
    """`kind` is the class in the core, and `settings` are the last of its arguments."""
    is_sharded = isinstance(task.counts, ShardedCounts)
    return (ShardedSolver if is_sharded else Solver)(task, kind, pseudo_counts, settings)


class SolverProblem:
    # The attributes that last from an M-step to the next E-step.
    _lasting: ClassVar[tuple[str, ...]] = ()
    _solver: Solver

    def snapshot(self) -> tuple[Any, Iterator[Table]]:
        return {name: getattr(self, name) for name in self._lasting}, self._solver.tables()

    def restore(self, state: Any, tables: Iterator[Table]) -> None:
        vars(self).update({name: state[name] for name in self._lasting})
        self._solver.restore(tables)

    def close(self) -> None:
        self._solver.close()
