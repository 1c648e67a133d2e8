"""Timing and printing."""

import contextlib
import itertools
import os
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest import mock

# After a job, OpenBLAS's and OpenMP's threads spin for a while, and would slow the next one.
SETTLE_SECONDS = 0.2


class Grid(NamedTuple):
    corpora: list
    topics: list
    threads: list
    levels: list
    repeats: int
    states: list

    def cases(self):
        return itertools.product(self.corpora, self.topics, self.threads)


def timed(job, *arguments):
    start = time.perf_counter()
    result = job(*arguments)
    return time.perf_counter() - start, result


def at_level(level, job):
    """`job`, with latens's SIMD level capped."""
    return mock.patch.dict(os.environ, LATENS_SIMD=level)(job)


@contextlib.contextmanager
def on_cores(count):
    """Confines every thread of this process to `count` cores: JAX has no setting for that."""
    allowed = sorted(os.sched_getaffinity(0))

    def confine(cores):
        for thread in Path("/proc/self/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)

    confine(allowed[:count])
    try:
        yield
    finally:
        confine(allowed)


def alternate(repeats, settle=SETTLE_SECONDS, **jobs):
    """Takes turns through `jobs`, which are given a seed and return (seconds, result).

    Returns each job's median time, and its results.
    """
    times, results = defaultdict(list), defaultdict(list)
    for seed, (name, job) in itertools.product(range(repeats), jobs.items()):
        time.sleep(settle)
        seconds, result = job(seed)
        times[name].append(seconds)
        results[name].append(result)
    return {name: statistics.median(times[name]) for name in jobs}, results


def heading(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
