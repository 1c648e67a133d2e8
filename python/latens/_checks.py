"""Checks of the settings that many functions share."""

import functools
import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from latens import _core

if TYPE_CHECKING:
    import numpy as np

    from latens._types import Seed

MAX_THREADS = 256


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def whole_number(name: str, value: Any, low: int, high: float = math.inf) -> int:
    _check_range(name, value, Integral, "a whole number", low, high)
    return int(value)


def real_number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    _check_range(name, value, Real, "a number", low, high)
    return float(value)


def _check_range(name: str, value: Any, kind: type, noun: str, low: float, high: float) -> None:
    # The abstract types are slow to test for, and int is one of both.
    is_kind = type(value) is int or (isinstance(value, kind) and not isinstance(value, bool))
    if not is_kind or not low <= value <= high:
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise (ValueError if is_kind else TypeError)(
            f"{name} must be {noun} {span}, not {value!r}."
        )


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def as_list(items: Any, name: str, remedy: str) -> list[Any]:
    if type(items) is list:
        return items
    if hasattr(items, "columns"):
        raise TypeError(f"{name} is a whole data frame. Give one of its columns.")
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise TypeError(f"{name} is {items!r:.40}. {remedy}")
    # Arrays and columns list themselves several times faster than they iterate.
    to_list = getattr(items, "tolist", None) or getattr(items, "to_list", None)
    return as_list(to_list(), name, remedy) if to_list else list(items)


def generator(random_state: "Seed") -> "np.random.Generator":
    import numpy as np

    if not isinstance(random_state, np.random.Generator | np.random.RandomState | None):
        whole_number("random_state", random_state, 0)
    return np.random.default_rng(random_state)


def thread_count(n_jobs: int | None) -> int:
    """None is OMP_NUM_THREADS if set, else every core; -1 is every core, -2 all but one."""
    if n_jobs is None:
        return min(_core.threads_in_environment() or _cores(), MAX_THREADS)
    if not whole_number("n_jobs", n_jobs, -MAX_THREADS):
        raise ValueError("n_jobs must not be 0. Use 1 for one thread, or -1 for every core.")
    return min(int(n_jobs) if n_jobs > 0 else max(_cores() + 1 + int(n_jobs), 1), MAX_THREADS)


@functools.cache
def _cores() -> int:
    return _core.available_cores()
