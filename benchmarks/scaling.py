"""How time changes with threads, and time and memory with the size of the corpus."""

import itertools
import multiprocessing
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from scipy import sparse

from benchmarks.corpora import path, split
from benchmarks.measuring import alternate, at_level, duration, heading, row, timed
from latens.text import Vectorizer, read_corpus
from latens.topics import LDA, PLSA


def fit(model, counts, n_topics, n_jobs, _seed):
    estimator = model(n_topics, n_jobs=n_jobs, random_state=0)
    return timed(estimator.fit, counts)[0], hash(estimator.topic_word_.tobytes())


def threads(grid):
    """Whole fits with default settings."""
    few, many = grid.threads[0], grid.threads[-1]
    heading(
        "Threads",
        "model",
        "corpus",
        "K",
        "SIMD",
        f"s on {few}",
        f"s on {many}",
        "ratio",
        "same bits",
    )
    for model, name, n_topics, level in itertools.product(
        (LDA, PLSA), grid.corpora, grid.topics, grid.levels
    ):
        job = partial(at_level(level, fit), model, split(name).train, n_topics)
        times, bits = alternate(grid.repeats + 4, few=partial(job, few), many=partial(job, many))
        ratio = f"**{times['few'] / times['many']:.2f}**"
        same = "yes" if len({*bits["few"], *bits["many"]}) == 1 else "NO"
        row(
            model.__name__,
            name,
            n_topics,
            level,
            *(f"{s:.2f}" for s in times.values()),
            ratio,
            same,
        )


def resident_megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measure(model, data, copies):
    """The seconds and the peak extra memory of one fit. Linux only."""
    data = data * copies if isinstance(data, list) else sparse.vstack([data] * copies)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = resident_megabytes("VmRSS")
    seconds, _ = timed(model.fit_transform if isinstance(data, list) else model.fit, data)
    return seconds, resident_megabytes("VmHWM") - before


def in_new_process(model, data, copies, _seed):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, model, data, copies).result()


def size(grid):
    heading(
        "Ten copies of 20 Newsgroups",
        "job",
        "s for one",
        "s for ten",
        "ratio",
        "MB for one",
        "MB for ten",
        "ratio",
    )
    n_jobs, counts = grid.threads[-1], split("20NG").train
    jobs = {"Vectorizer": (Vectorizer(n_jobs=n_jobs), read_corpus(path("20NG")).texts)}
    for n_topics in grid.topics:
        settings = {"max_iter": 20, "tol": 0, "n_jobs": n_jobs, "random_state": 0}
        for method in "cvb0", "cvb0-stateless":
            jobs[f"LDA, {method}, K={n_topics}"] = LDA(n_topics, method=method, **settings), counts
        jobs[f"PLSA, K={n_topics}"] = PLSA(n_topics, **settings), counts
    for title, job in jobs.items():
        one, ten = (partial(in_new_process, *job, copies) for copies in (1, 10))
        times, peaks = alternate(grid.repeats, one=one, ten=ten)
        memory = {name: max(values) for name, values in peaks.items()}
        row(
            title,
            *(
                f"{times['one']:.2f}",
                f"{times['ten']:.2f}",
                f"**{times['ten'] / times['one']:.1f}**",
            ),
            *(
                f"{memory['one']:.0f}",
                f"{memory['ten']:.0f}",
                f"**{memory['ten'] / memory['one']:.1f}**",
            ),
        )


def start_up(grid):
    """Each in a new process. The import is timed from inside it, and the command from outside."""
    probe = "import time; t = time.perf_counter(); import latens; print(time.perf_counter() - t)"
    run = partial(subprocess.run, check=True, capture_output=True)
    jobs = {
        "`import latens`": lambda _: (float(run([sys.executable, "-c", probe]).stdout), None),
        "`latens --help`": lambda _: timed(
            run, [Path(sys.executable).with_name("latens"), "--help"]
        ),
    }
    heading("Starting", "job", "time")
    for title, seconds in alternate(grid.repeats + 4, **jobs)[0].items():
        row(title, duration(seconds))
