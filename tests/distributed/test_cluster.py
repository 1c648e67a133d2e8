"""Worker processes on loopback."""

import contextlib
import gc
import os
import signal
import time

import dask.array
import dask.bag
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import latens
from latens.distributed import fit
from latens.hmm import CategoricalHMM, GaussianHMM
from latens.text import Vectorizer
from latens.topics import LDA, LSA, PLSA, MixtureOfUnigrams
from tests.examples import (
    THEMES,
    CrashError,
    after_checkpoints,
    assert_same_fit,
    matching,
    parted,
    planted,
    themed_texts,
)

COUNTS, TEXTS = planted(n_words=500)[0], themed_texts()
SERIES = np.random.default_rng(0).normal(np.arange(40)[:, None] // 10 % 2 * 4, 1, (10, 40, 2))
STEPS = {"max_iter": 8, "tol": 0, "n_init": 1, "random_state": 0}


@contextlib.contextmanager
def cluster_of(n_workers, **settings):
    settings |= {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=n_workers, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with cluster_of(2) as client:
        yield client


@pytest.fixture(scope="module")
def lone_worker():
    """With no memory limit to take a share of, it reads its shards from disk in every pass."""
    with cluster_of(1, memory_limit=0) as client:
        yield client


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (LDA(5, **STEPS), COUNTS),
        (LDA(5, method="variational", **STEPS), COUNTS),
        (PLSA(5, **STEPS), COUNTS),
        (MixtureOfUnigrams(5, **STEPS), COUNTS),
        (LSA(4, random_state=0), COUNTS),
        (GaussianHMM(2, n_iter=5, n_init=2, random_state=0), SERIES),
        (latens.TopicModel(3, model_params=STEPS), TEXTS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_number_of_workers_gives_the_same_bits(client, lone_worker, model, data):
    alone, *others = (fit(clone(model), parted(data, 5), on) for on in (None, lone_worker, client))
    for other in others:
        assert_same_fit(alone, other)
        assert_array_equal(getattr(other, "doc_topic_", 0), getattr(alone, "doc_topic_", 0))


def test_counts_come_as_arrays_bags_futures_or_files(client, tmp_path):
    shards, model = parted(COUNTS, 4), PLSA(3, **STEPS)
    for number, shard in enumerate(shards):
        sparse.save_npz(tmp_path / f"{4 * number}.npz", shard)
    dense = dask.array.from_array(COUNTS.toarray(), (100, 300))
    expected = fit(clone(model), shards)
    assert_same_fit(expected, fit(clone(model), dense))
    for given in (
        dense,
        client.persist(dense),
        dask.bag.from_sequence(shards, 1),
        client.scatter(shards),
        list(map(dask.delayed, shards)),
        tmp_path / "*.npz",
    ):
        assert_same_fit(expected, fit(clone(model), given, client))


def test_sequences_come_as_arrays_bags_or_files(client, tmp_path):
    model = GaussianHMM(2, n_iter=3, n_init=1, random_state=0)
    for number, shard in enumerate(parted(SERIES, 2)):
        np.savez(tmp_path / f"{number}.npz", X=np.concatenate(shard), lengths=[40] * 5)
    expected = fit(clone(model), parted(SERIES, 2))
    bag = dask.bag.from_sequence(list(SERIES), 5)
    for given in dask.array.from_array(SERIES, (5, 7, 1)), bag, tmp_path / "*.npz":
        assert_same_fit(expected, fit(clone(model), given, client))
    words = dask.bag.from_sequence(["abab", "cdcd", "ab"], 1)
    assert fit(CategoricalHMM(1, n_iter=2), words, client).symbols_.tolist() == list("abcd")


def test_the_workers_vectorize(client):
    texts = dask.bag.from_sequence(TEXTS, npartitions=4)
    for settings in {"ngram_range": (1, 2)}, {"tokenizer": lambda text: text.split()}:
        spread, whole = (
            fit(Vectorizer(**settings), texts, client),
            Vectorizer(**settings).fit(TEXTS),
        )
        assert spread.vocabulary_ == whole.vocabulary_
        assert_array_equal(spread.idf_, whole.idf_)


def test_the_command_uses_a_scheduler(client, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    for number, texts in enumerate(parted(TEXTS, 3)):
        (tmp_path / f"{number}.txt").write_text("\n".join(texts))
    address = client.scheduler.address
    lines = output(
        f"topics *.txt -k 3 --words 6 --scheduler {address} --table t.csv --report r.html"
    )
    assert sorted(sorted(line.split()[2:]) for line in lines.splitlines()) == sorted(
        map(sorted, THEMES)
    )
    assert [line.split(",")[0] for line in (tmp_path / "t.csv").read_text().split()[1:]] == list(
        map(str, range(60))
    )
    assert any(text in (tmp_path / "r.html").read_text() for text in TEXTS)


def test_errors_come_back_and_the_shards_are_freed(client, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        fit(latens.TopicModel(2), [tmp_path / "absent.txt"], client)
    with pytest.raises(ValueError, match=r"shards\[1\]: Negative"):
        fit(LDA(2), [COUNTS, -COUNTS], client)
    with pytest.raises(ValueError, match="cannot use a cluster"):
        fit(LDA(2, method="online"), [COUNTS], client)

    def count_sites():
        from latens.distributed._cluster import _sites

        gc.collect()
        return len(_sites)

    for _ in range(100):
        gc.collect()
        if not any((sites := client.run(count_sites)).values()):
            break
        time.sleep(0.1)
    assert set(sites.values()) == {0}


@pytest.mark.usefixtures("every_checkpoint")
def test_a_checkpoint_moves_between_clusters(client, tmp_path):
    model, shards = LDA(5, **STEPS), parted(COUNTS, 3)
    for on in client, None:
        with after_checkpoints(3), pytest.raises(CrashError):
            fit(model, shards, on, checkpoint_dir=tmp_path)
    assert_same_fit(fit(clone(model), shards), fit(model, shards, client, checkpoint_dir=tmp_path))


@pytest.mark.usefixtures("every_checkpoint")
@pytest.mark.parametrize("model", ["lda", "plsa"])
def test_a_fit_outlives_a_killed_worker(client, tmp_path, caplog, model):
    client.wait_for_workers(2)
    words = np.array([f"w{number}" for number in range(500)])
    shards = parted([" ".join(np.repeat(words, row)) for row in COUNTS.toarray()], 6)
    settings = STEPS | {"max_iter": 40}
    plain = fit(latens.TopicModel(5, model=model, model_params=settings), shards)
    victim = max(client.run(os.getpid).items())[1]
    with after_checkpoints(20, lambda: os.kill(victim, signal.SIGKILL)):
        struck = fit(clone(plain), shards, client, checkpoint_dir=tmp_path)
    assert "Lost the worker" in caplog.text
    assert_allclose(struck.history_[-1], plain.history_[-1], rtol=1e-3)
    assert matching(plain.topic_word_, struck.topic_word_)[1].max() < 0.02
    assert struck.doc_topic_.shape == (400, 5)
