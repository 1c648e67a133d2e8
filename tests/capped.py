"""Runs large jobs in children with little memory to spare, and prints what became of each."""

import json
import mmap
import os
import resource
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from latens import distance, metrics, transport
from latens.hmm import CategoricalHMM
from latens.tagging import PosTagger, Segmenter, cut
from latens.text import Vectorizer
from latens.topics import LDA, LSA, PLSA, coherence

SPARE_MEGABYTES = 4, 24, 48


def runs_of(items, size):
    return [items[first : first + size] for first in range(0, len(items), size)]


def jobs():
    rng = np.random.default_rng(0)
    letters, chinese = (
        rng.integers(low, low + n, 4_000_000, "u4").tobytes().decode("utf-32-le")
        for low, n in ((97, 26), (0x4E00, 3000))
    )
    words = runs_of(letters, 8)
    sentences = runs_of(words, 20)
    tagged = [[(word, word[0]) for word in sentence] for sentence in sentences[:5000]]
    counts = sparse.random_array((40_000, 40_000), density=1e-3, rng=rng, format="csr")
    tagger, symbols = PosTagger().fit(tagged[:9]), rng.integers(0, 100_000, 100_000)
    chain = CategoricalHMM(3, n_iter=1, n_init=1).fit(symbols % 3)
    scores = rng.random(4_000_000)
    cut("北京")
    return {
        "texts": partial(Vectorizer(ngram_range=(1, 2)).fit, list(map(" ".join, sentences))),
        "one text": partial(Vectorizer().fit, [chinese]),
        "tokens": partial(Vectorizer().fit, sentences),
        "lda": partial(LDA(50, max_iter=1).fit, counts),
        "plsa": partial(PLSA(50, max_iter=1).fit, counts),
        "lsa": partial(LSA(50).fit, counts),
        "coherence": partial(coherence, runs_of(words[:10_000], 1000), sentences),
        "hmm": partial(CategoricalHMM(30, n_iter=1, n_init=1).fit, symbols),
        "paths": partial(chain.n_best, symbols % 3, 100),
        "cut": partial(cut, chinese),
        "segmenter": partial(Segmenter().fit, runs_of(runs_of(chinese[:600_000], 3), 20)),
        "perceptron": partial(PosTagger().fit, tagged),
        "counted tags": partial(PosTagger("counts").fit, tagged),
        "tag": partial(tagger.tag, words),
        "tag many": partial(tagger.tag_many, sentences),
        "token lists": partial(distance.levenshtein, words, words[1:]),
        "graphemes": partial(distance.levenshtein, chinese, "a", graphemes=True),
        "script": partial(distance.edit_script, letters, chinese[:200]),
        "index": partial(distance.Index, words),
        "pairs": partial(distance.pairs_within, ["aa", "ab"] * 2000, 1),
        "points": partial(transport.emd_points, rng.random((50_000, 2)), rng.random((9, 2))),
        "curve": partial(metrics.roc_curve, scores[::-1] > 0.5, scores),
    }


def outcome(job, megabytes):
    if not (child := os.fork()):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20),) * 2)
        status = 2
        try:
            job()
            status = 0
        except MemoryError:
            status = 1
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {0: "ok", 1: "raised"}.get(status, f"status {status}")


if __name__ == "__main__":
    np.ones((300, 300)) @ np.ones((300, 300))  # the BLAS takes its memory once
    print(
        json.dumps(
            {name: [outcome(job, n) for n in SPARE_MEGABYTES] for name, job in jobs().items()}
        )
    )
