"""The vectorizer against scikit-learn's, and the whole command."""

import re
import statistics
import subprocess
import sys
from functools import partial

from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.corpora import path
from benchmarks.measuring import alternate, at_level, heading, row, timed
from latens.text import Vectorizer, read_corpus

CASES = [
    ("20 Newsgroups", "20NG", {}),
    ("20 Newsgroups, with bigrams", "20NG", {"ngram_range": (1, 2)}),
    ("Stack Overflow titles", "stackoverflow_titles.jsonl.gz", {}),
]


def fit(vectorizer, texts, _seed):
    return timed(vectorizer.fit_transform, texts)


def vectorizing(grid):
    heading("Vectorizer", "corpus", "threads", "latens ms", "CountVectorizer ms", "ratio")
    for title, name, settings in CASES:
        texts = read_corpus(path(name)).texts
        stop_words = sorted(CountVectorizer(stop_words="english").get_stop_words())
        settings = settings | {"stop_words": stop_words, "min_df": 5, "max_df": 0.5}
        # The tokenisers differ on purpose, so answers are compared on plain words.
        plain = [re.sub("[^a-z]+", " ", text) for text in texts[:2000]]
        ours, theirs = (
            tool(**settings).fit_transform(plain) for tool in (Vectorizer, CountVectorizer)
        )
        assert (ours != theirs).nnz == 0

        jobs = {str(n): partial(fit, Vectorizer(n_jobs=n, **settings), texts) for n in grid.threads}
        times, _ = alternate(
            grid.repeats + 2, **jobs, peer=partial(fit, CountVectorizer(**settings), texts)
        )
        for threads in jobs:
            ratio = times["peer"] / times[threads]
            row(
                title,
                threads,
                f"{1e3 * times[threads]:.0f}",
                f"{1e3 * times['peer']:.0f}",
                f"**{ratio:.0f}**",
            )


def command(grid):
    heading("latens topics 20newsgroups.jsonl.gz -k 20", "SIMD", "seconds, start to exit")
    arguments = [sys.executable, "-m", "latens", "topics", path("20NG"), "-k", "20"]
    for level in grid.levels:
        run = at_level(level, partial(subprocess.run, arguments, check=True, capture_output=True))
        row(level, f"{statistics.median(timed(run)[0] for _ in range(grid.repeats + 2)):.2f}")
