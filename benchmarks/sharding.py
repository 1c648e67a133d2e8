"""Corpora larger than memory, and fits on a cluster."""

import contextlib
import functools
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster
from scipy import sparse
from sklearn.base import clone

import latens
from benchmarks.corpora import path, split
from benchmarks.measuring import alternate, duration, heading, row, timed
from latens.hmm import GaussianHMM
from latens.text import Vectorizer, read_corpus
from latens.topics import LDA, LSA, PLSA, MixtureOfUnigrams
from latens.topics._cvb0 import Cvb0

TOPICS, SWEEPS = 100, 10
# Documents in one sampled part, which has about five million nonzeros.
PART = 38_500
TOKENS = 150


@functools.cache
def real_model(name):
    corpus = read_corpus(path(name))
    model = latens.TopicModel(TOPICS, random_state=0).fit(corpus)
    return model.model_, model.vectorizer_.get_feature_names_out()


@functools.cache
def sampled(name, seed):
    return real_model(name)[0].sample(PART, TOKENS, random_state=seed).astype(np.float32)


def write_texts(name, seed, file):
    counts = sampled.__wrapped__(name, seed)
    tokens = real_model(name)[1][np.repeat(counts.indices, counts.data.astype(int))]
    file.write_text("".join(" ".join(line) + "\n" for line in tokens.reshape(PART, TOKENS)))


@contextlib.contextmanager
def sweep_times():
    """Collects the time from the end of each sweep of CVB0 to the end of the next."""
    expect, times, last = Cvb0.expect, [], None

    def noting(problem):
        nonlocal last
        objective, now = expect(problem), time.perf_counter()
        times.extend([now - last] if last else [])
        last = now
        return objective

    with mock.patch.object(Cvb0, "expect", noting):
        yield times


def fit_files(files, threads):
    settings = {"max_iter": SWEEPS, "tol": 0}
    model = latens.TopicModel(TOPICS, model_params=settings, random_state=0, n_jobs=threads)
    with sweep_times() as times:
        seconds = timed(model.fit, files)[0]
    return model.model_._sharded.n_entries, statistics.median(times), seconds - sum(times)


def fit_matrix(files, threads, method):
    vectorizer = Vectorizer().fit(read_corpus(files[:2]))
    counts = sparse.vstack([vectorizer.transform(read_corpus(file)) for file in files])
    model = LDA(TOPICS, method=method, max_iter=SWEEPS, tol=0, random_state=0, n_jobs=threads)
    with sweep_times() as times:
        model.fit(counts)
    return counts.nnz, statistics.median(times), 0


def watched(job, *arguments):
    """Runs a job in a new process. With its result come its peak private, resident and disk use."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = Path(f"/proc/{pool.submit(os.getpid).result()}")
        future, peaks = pool.submit(job, *arguments), np.zeros(3)
        while not future.done():
            status = dict(line.split(":", 1) for line in (process / "status").open())
            memory = [1024 * int(status[name].split()[0]) for name in ("RssAnon", "VmHWM")]
            peaks = np.maximum(peaks, [*memory, unlinked_bytes(process)])
            time.sleep(0.02)
        return *future.result(), *peaks


def unlinked_bytes(process):
    sizes = {}
    for descriptor in (process / "fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if not (facts := descriptor.stat()).st_nlink:
                sizes[facts.st_ino] = facts.st_size
    return sum(sizes.values())


def streaming(grid):
    threads = max(grid.threads)
    columns = "sweep, a nonzero", "before the sweeps", "private", "resident", "disk"
    heading(f"LDA with {TOPICS} topics, {threads} threads", "fit", "nonzeros", *columns)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{seed}.txt" for seed in range(40)]
        for seed, file in enumerate(files):
            write_texts(grid.corpora[0], seed, file)
        jobs = [
            ("in memory, `cvb0`", fit_matrix, files[:2], threads, "cvb0"),
            ("in memory, `cvb0-stateless`", fit_matrix, files[:20], threads, "cvb0-stateless"),
            *(("streamed", fit_files, files[:n], threads) for n in (4, 20, 40)),
        ]
        runs = [[watched(*job) for _, *job in jobs] for _ in range(grid.repeats)]
        for (name, *_), (nonzeros, sweep, rest, *peaks) in zip(
            jobs, np.median(runs, 0), strict=True
        ):
            sizes = (f"{peak / 1e9:.2f} GB" for peak in peaks)
            before = duration(rest) if rest else ""
            row(name, f"{nonzeros / 1e6:.0f}M", duration(sweep / nonzeros), before, *sizes)


def quality(grid):
    columns = "in memory", "iterations", "in 8 shards", "iterations", "worse by"
    heading("Held-out perplexity of LDA, the mean over seeds", "corpus", "K", *columns)
    for name in grid.corpora:
        data = split(name)
        shards = [data.train[rows] for rows in np.array_split(range(data.train.shape[0]), 8)]
        for n_topics in grid.topics:
            found = []
            for seed in range(grid.repeats):
                whole = LDA(n_topics, method="cvb0", random_state=seed).fit(data.train)
                parted = latens.distributed.fit(LDA(n_topics, random_state=seed), shards)
                found.append([(data.perplexity(m.topic_word_), m.n_iter_) for m in (whole, parted)])
            means = np.mean(found, axis=0)
            gap = f"{means[1, 0] / means[0, 0] - 1:.1%}"
            row(name, n_topics, *(f"{mean:.0f}" for mean in means.ravel()), gap)


def cluster_of(n_workers):
    settings = {"threads_per_worker": 1, "dashboard_address": None}
    return LocalCluster(n_workers=n_workers, host="127.0.0.1", **settings)


def cluster(grid):
    """Whole fits, from data that is in the caller's memory."""
    workers = max(grid.threads)
    counts = [sampled(grid.corpora[0], seed) for seed in range(2 * workers)]
    chain = GaussianHMM(16, n_iter=1, random_state=0).fit(np.random.default_rng(0).random((999, 8)))
    series = [chain.sample(400_000, random_state=seed)[0] for seed in range(2 * workers)]
    fixed = {"max_iter": 30, "tol": 0, "random_state": 0}
    jobs = {
        "LDA, K=100": (LDA(100, method="cvb0-stateless", **fixed), counts),
        "PLSA, K=100": (PLSA(100, **fixed), counts),
        "mixture, K=100": (MixtureOfUnigrams(100, **fixed), counts),
        "LSA, K=100": (LSA(100, random_state=0), counts),
        "GaussianHMM, 16 states": (
            GaussianHMM(16, n_iter=30, tol=0, n_init=1, random_state=0),
            series,
        ),
    }
    columns = "in memory", "in shards", "on workers", "speed against memory", "against shards"
    heading(f"{workers} threads in one process, or {workers} workers of one", "model", *columns)
    with cluster_of(workers) as local, Client(local) as client:
        latens.distributed.fit(PLSA(2, max_iter=1), [part[:9] for part in counts], client)
        for name, (model, shards) in jobs.items():
            whole = sparse.vstack(shards, format="csr") if shards is counts else shards
            fits = {
                "alone": partial(clone(model).set_params(n_jobs=workers).fit, whole),
                "parted": partial(
                    latens.distributed.fit, clone(model).set_params(n_jobs=workers), shards
                ),
                "spread": partial(latens.distributed.fit, model, shards, client),
            }
            times = alternate(
                grid.repeats, **{key: lambda _, fit=fit: timed(fit) for key, fit in fits.items()}
            )[0]
            speeds = (f"{times[key] / times['spread']:.0%}" for key in ("alone", "parted"))
            row(name, *map(duration, times.values()), *speeds)


def costs(grid):
    """What an estimate for a large cluster needs: LDA with 1,000 topics and 100,000 words."""
    counts, copies = (
        sampled(grid.corpora[0], 0),
        -(-100_000 // sampled(grid.corpora[0], 0).shape[1]),
    )
    # Each document takes its words from one of several copies of the vocabulary.
    shifts = np.repeat(np.arange(PART) % copies * counts.shape[1], counts.getnnz(axis=1))
    wide = sparse.csr_matrix((counts.data, counts.indices + shifts, counts.indptr))[:, :100_000]
    heading(
        "LDA with 1,000 topics and 100,000 words", "workers", "nonzeros", "iteration", "traffic"
    )
    for workers, parts in (1, 1), (1, 3), (2, 2):
        shards = [wide] * parts
        with cluster_of(workers) as local, Client(local) as client, sweep_times() as times:
            traffic = []
            for sweeps in 1, 4:
                model, before = LDA(1000, max_iter=sweeps, tol=0, random_state=0), loopback_bytes()
                times.clear()
                latens.distributed.fit(model, shards, client)
                traffic.append(loopback_bytes() - before)
        each = f"{np.diff(traffic)[0] / 3e9:.2f} GB"
        row(workers, f"{parts * wide.nnz / 1e6:.1f}M", duration(statistics.median(times[1:])), each)


def loopback_bytes():
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())
