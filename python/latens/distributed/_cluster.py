"""Shards on Dask workers.

Each worker has a `Site`, and every task is pinned to the worker whose shards it needs. Dask's own
recovery would run the whole fit again, so when a worker is lost, its sources are read by others.
"""

from __future__ import annotations  # older versions of Dask have no generic Future

import logging
import time
import uuid
import weakref
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker

from latens._checks import thread_count
from latens._shards import Shards, Tally
from latens._shards._collection import keys_of
from latens._shards._site import Job, Key, Site, Split
from latens.distributed._sources import Source, is_dask

# More losses than this, during one pass over the shards, are taken to be caused by the pass.
MOST_LOSSES = 3
# Of a worker's memory limit, for shards that then need not be read from its disk in every pass.
MEMORY_SHARE = 0.3
POLL_SECONDS = 0.5
WAIT_FOR_WORKER_SECONDS = 120

_sites = weakref.WeakValueDictionary[tuple[str, str], Site]()


class _LostError(Exception):
    """A worker has gone, or has been restarted."""


class _Keeper:
    """As an actor, it is never moved or spilled, and it lives as long as its future."""

    def __init__(self, name: str, n_jobs: int | None) -> None:
        worker = get_worker()
        threads = worker.state.nthreads if n_jobs is None else thread_count(n_jobs)
        spare = int(MEMORY_SHARE * (worker.memory_manager.memory_limit or 0))
        self._site = _sites[name, worker.address] = Site(worker.local_directory, threads, spare)


class ClusterShards(Shards):
    is_local = False

    def __init__(
        self, client: Client, sources: list[Source], split: Split, n_jobs: int | None
    ) -> None:
        self._client, self._sources, self._split, self._n_jobs = client, sources, split, n_jobs
        # The keepers by worker, and the worker and the shards' marks by source.
        self._keepers: dict[str, Future[Any]] = {}
        self._name = uuid.uuid4().hex
        self._homes: dict[int, str] = {}
        self._marks: dict[int, list[object]] = {}
        self._preparations: list[Job] = []
        self.run(None, ())

    def run(self, job: Job | None, numbers: Iterable[int]) -> Tally:
        if self._client.status != "running":
            raise ConnectionError("The client of the cluster that held the shards is closed.")
        numbers = list(numbers)
        for _ in range(MOST_LOSSES + 1):
            try:
                if len(self._homes) < len(self._sources):
                    self._place()
                return self._pass(job, numbers, self._homes) if job else Tally()
            except (_LostError, CancelledError, KilledWorker, OSError) as error:
                if not self._forget_the_lost(error):
                    raise
        raise ConnectionError(
            f"Workers were lost {MOST_LOSSES + 1} times in one pass over the shards. "
            "They may be running out of memory: see their logs."
        )

    def _remember(self, job: Job) -> None:
        self._preparations.append(job)

    def _place(self) -> None:
        """Gives every source that has no worker to one, which reads and prepares it."""
        for worker in self._workers().difference(self._keepers):
            self._keepers[worker] = self._submit(
                worker, _Keeper, self._name, self._n_jobs, actor=True
            )
        self._gather(list(self._keepers.values()))
        homeless = [source for source in self._sources if source.number not in self._homes]
        homes = dict(
            zip((source.number for source in homeless), self._shares(len(homeless)), strict=True)
        )
        for number, marks in zip(homes, self._gather(self._loads(homeless, homes)), strict=True):
            if self._marks.setdefault(number, marks) != marks:
                raise ValueError(
                    f"shards[{number}] was lost with its worker, and gave other data when it was "
                    "read again. Seed any sampling in it."
                )
        self.keys = keys_of(len(self._marks[number]) for number in range(len(self._sources)))
        if numbers := [number for number, (source, _) in enumerate(self.keys) if source in homes]:
            for job in self._preparations:
                self._pass(job, numbers, homes)
        self._homes |= homes

    def _workers(self) -> set[str]:
        try:
            self._client.wait_for_workers(1, timeout=WAIT_FOR_WORKER_SECONDS)
        except TimeoutError:
            raise ValueError(
                f"The cluster has had no worker for {WAIT_FOR_WORKER_SECONDS} s."
            ) from None
        return set(self._client.nthreads())

    def _shares(self, n_sources: int) -> list[str]:
        """A worker for each source: the least busy ones, and neighbours together."""
        loads, chosen = Counter(self._homes.values()), []
        for _ in range(n_sources):
            chosen.append(min(sorted(self._keepers), key=loads.__getitem__))
            loads[chosen[-1]] += 1
        return sorted(chosen)

    def _loads(self, sources: list[Source], homes: Mapping[int, str]) -> list[Future[Any]]:
        delayed = {
            s.number: s.content for s in sources if is_dask(s.content, "dask.delayed", "Delayed")
        }
        computing = dict(zip(delayed, self._client.compute(list(delayed.values())), strict=True))
        split, loads = self._sent(self._split), []
        for source in sources:
            home, content = homes[source.number], computing.get(source.number, source.content)
            if isinstance(content, Future) and content.status == "cancelled":
                raise ValueError(
                    f"shards[{source.number}] was lost with its worker, and scattered data cannot "
                    "be read again. Give files or a Dask collection, or replicate it."
                )
            if not isinstance(content, Future):
                content = self._sent(content, home)
            bare = replace(source, content=None)
            loads.append(self._submit(home, partial(_load, self._name, bare), content, split))
        return loads

    def _pass(self, job: Job, numbers: list[int], homes: Mapping[int, str]) -> Tally:
        keys: dict[str, dict[int, Key]] = {}
        for number in numbers:
            keys.setdefault(homes[self.keys[number][0]], {})[number] = self.keys[number]
        sent = self._sent(job)
        parts = [
            (home, self._submit(home, partial(_run, self._name, own), sent))
            for home, own in keys.items()
        ]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=False)
            merged = [(home, self._submit(home, Tally.merged, a, b)) for (home, a), (_, b) in pairs]
            parts = merged + parts[2 * len(merged) :]
        tally: Tally = self._gather([parts[0][1]])[0]
        return tally

    def _sent(self, value: object, worker: str | None = None) -> Future[Any]:
        future: Future[Any] = self._client.scatter([value], workers=worker, hash=False)[0]
        return future

    def _submit(self, worker: str, task: Any, *arguments: Any, **options: Any) -> Future[Any]:
        return self._client.submit(
            task, *arguments, workers=[worker], pure=False, priority=1, **options
        )

    def _gather(self, futures: list[Future[Any]]) -> list[Any]:
        """A task pinned to a lost worker would wait for ever, so the workers are watched."""
        with ThreadPoolExecutor(1) as watcher:
            results = watcher.submit(self._client.gather, futures)
            try:
                while not wait([results], POLL_SECONDS).done:
                    if self._missing():
                        raise _LostError
                return list(results.result())
            except BaseException:
                self._client.cancel(futures)
                raise

    def _missing(self) -> set[str]:
        return set(self._keepers).difference(self._client.nthreads())

    def _forget_the_lost(self, error: Exception) -> bool:
        """Whether `error` came of losing a worker."""
        time.sleep(POLL_SECONDS)  # for the scheduler to notice
        if self._client.status != "running":
            raise ConnectionError("The connection to the cluster was closed.") from error
        lost = self._missing().union(error.args if isinstance(error, _LostError) else ())
        for worker in lost:
            logging.getLogger("latens").warning(
                "Lost the worker %s. Others take its shards.", worker
            )
            del self._keepers[worker]
        self._homes = {source: home for source, home in self._homes.items() if home not in lost}
        return bool(lost) or not isinstance(error, OSError)


def _load(name: str, source: Source, content: Any, split: Split) -> list[object]:
    return _site(name).load(source.number, replace(source, content=content), split)


def _run(name: str, keys: Mapping[int, Key], job: Job) -> Tally:
    site = _site(name)
    if not site.sources.issuperset(source for source, _ in keys.values()):
        raise _LostError(get_worker().address)
    return site.run(job, keys)


def _site(name: str) -> Site:
    if (site := _sites.get((name, get_worker().address))) is None:
        raise _LostError(get_worker().address)
    return site
