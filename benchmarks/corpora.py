"""The real corpora, split nine to one, and one scorer for every tool."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from latens.text import read_corpus

DATA = Path(os.environ.get("LATENS_DATA", Path(__file__).parents[2] / "shared" / "data"))
FILES = {"20NG": "20newsgroups.jsonl.gz", "AP": "ap.ldac.gz", "KOS": "docword.kos.txt.gz"}
NAMES = list(FILES)
ALPHA, ETA = 0.1, 0.01


def path(name, folder="topics"):
    file = DATA / folder / FILES.get(name, name)
    if not file.exists():
        raise SystemExit(f"{file} is missing. Set LATENS_DATA: see docs/benchmarks.md.")
    return file


class Split(NamedTuple):
    train: sparse.csr_matrix
    test: sparse.csr_matrix

    def tokens(self):
        """The training documents as lists of column numbers, for tools that take strings."""
        return [list(map(str, np.repeat(row.indices, row.data))) for row in self.train]

    def perplexity(self, topic_word):
        """Document completion from the topics alone, using none of latens's code."""
        unigram = np.ravel(self.train.sum(axis=0)) / self.train.sum()
        words = (0.99 * topic_word / topic_word.sum(axis=1, keepdims=True) + 0.01 * unigram).T
        test = self.test.tocoo()
        seen = np.random.default_rng(1).binomial(test.data, 0.5)
        by_document = sparse.csr_array((seen, (test.row, np.arange(test.nnz))))
        by_document.resize(test.shape[0], test.nnz)
        entries = words[test.col]
        shares = np.ones((test.shape[0], len(topic_word)))
        for _ in range(50):
            joint = shares[test.row] * entries
            shares = by_document @ (joint / joint.sum(axis=1, keepdims=True)) + ALPHA
        shares /= shares.sum(axis=1, keepdims=True)
        predicted = (shares[test.row] * entries).sum(axis=1)
        return np.exp(-np.average(np.log(predicted), weights=test.data - seen))

    def npmi(self, topic_word):
        """Over pairs of each topic's top ten words, by co-occurrence in training documents."""
        occurs = (self.train > 0).astype(float).tocsc()
        first, second = np.triu_indices(10, 1)
        scores = []
        for weights in topic_word:
            top = occurs[:, np.argsort(-weights)[:10]]
            chances = (top.T @ top).toarray() / top.shape[0]
            joint, alone = chances[first, second] + 1e-12, chances.diagonal()
            scores.append(np.log(joint / alone[first] / alone[second]) / -np.log(joint))
        return np.mean(scores)


@functools.cache
def split(name):
    corpus = read_corpus(path(name))
    counts = corpus.counts
    if counts is None:
        settings = {"stop_words": "english", "min_df": 5, "max_df": 0.5}
        counts = CountVectorizer(token_pattern=r"\b[a-z]{3,}\b", **settings).fit_transform(
            corpus.texts
        )
    documents = np.random.default_rng(0).permutation(np.flatnonzero(counts.getnnz(axis=1)))
    train, test = (
        counts[np.sort(part)] for part in np.split(documents, [len(documents) * 9 // 10])
    )
    is_seen = train.getnnz(axis=0) > 0
    return Split(train[:, is_seen].sorted_indices(), test[:, is_seen].sorted_indices())
