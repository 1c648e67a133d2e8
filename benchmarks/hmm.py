"""Hidden Markov models against hmmlearn's scaling mode and dynamax."""

import copy
import gzip
import itertools
import logging
import statistics
import subprocess
import sys
import timeit
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.corpora import path
from benchmarks.hmm_peers import EM_ITERATIONS, JOBS, dynamax_jobs, estimator_jobs, with_parameters
from benchmarks.measuring import alternate, at_level, heading, on_cores, row, timed
from latens import hmm

LEVELS = "baseline", "neon", "avx2", "avx512"
SHORT = 25
SETTLE_SECONDS = 0.02
logging.getLogger("hmmlearn").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Unused states")


def random_parameters(family, n, random):
    chain = {
        "startprob_": random.dirichlet(np.ones(n)),
        "transmat_": (np.eye(n) + random.dirichlet(np.ones(n), n)) / 2,
    }
    if family == "Categorical":
        return chain | {"emissionprob_": random.dirichlet(np.ones(32), n)}
    return chain | {"means_": random.normal(size=(n, 4)), "covars_": random.uniform(1, 2, (n, 4))}


def pair(name, parameters, n_iter=EM_ITERATIONS, **settings):
    """latens's model and hmmlearn's, set to take `n_iter` steps of EM from `parameters`."""
    from hmmlearn import hmm as hmmlearn

    settings |= {"init_params": "", "n_iter": n_iter, "tol": -np.inf, "implementation": "scaling"}
    n = len(parameters["startprob_"])
    models = (getattr(library, name)(n, **settings) for library in (hmm, hmmlearn))
    return [with_parameters(model, parameters) for model in models]


def race(repeats, jobs):
    """Each job's median time, after a first call that compiles it and gives its answer.

    A job that is named for a SIMD level runs at that level.
    """
    turns = {name: lambda _, job=job: timed(job) for name, job in jobs.items()}
    turns |= {name: at_level(name, turns[name]) for name in LEVELS if name in turns}
    answers = [answer for turn in turns.values() if (answer := turn(0)[1]) is not None]
    np.testing.assert_allclose(answers, answers[0], rtol=1e-5, atol=1e-9)
    return alternate(repeats, SETTLE_SECONDS, **turns)[0]


def grid_of_jobs(grid):
    for threads in grid.threads:
        heading(
            f"Nanoseconds a step on {threads} thread(s): latens / the faster peer = ratio",
            *("data", "states", "SIMD", *JOBS),
        )
        ratios = {level: [] for level in grid.levels}
        cases = itertools.product(("long", "short"), ("Categorical", "Gaussian"), grid.states)
        for shape, family, n in cases:
            with on_cores(threads), threadpool_limits(threads):
                times = _time_jobs(grid, shape, family, n, threads)
            for level in grid.levels:
                cells = []
                for by_tool in times:
                    peer = min("hmmlearn", "dynamax", key=by_tool.get)
                    ratios[level].append(ratio := by_tool[peer] / by_tool[level])
                    cells.append(
                        f"{by_tool[level]:.1f} / {by_tool[peer]:.0f}{peer[0]} = **{ratio:.1f}**"
                    )
                row(f"{shape}, {family.lower()}", n, level, *cells)
        for level, values in ratios.items():
            mean = statistics.geometric_mean(values)
            print(f"\n{level}: geometric mean {mean:.1f}, least {min(values):.1f}")


def _time_jobs(grid, shape, family, n, threads):
    n_steps = min(max(100_000_000 // n**2, 8000), 400_000) // SHORT * SHORT
    length = SHORT if shape == "short" else n_steps
    parameters = random_parameters(family, n, np.random.default_rng(n))
    # dynamax's M-step here has no prior.
    ours, theirs = pair(
        f"{family}HMM", parameters, **{"covars_prior": 0} if family == "Gaussian" else {}
    )
    ours.n_jobs = threads
    X, lengths = ours.sample(n_steps, random_state=0).X, np.full(n_steps // length, length)
    our_jobs, their_jobs = estimator_jobs(ours, X, lengths), estimator_jobs(theirs, X, lengths)
    compiled_jobs = dynamax_jobs(parameters, X.reshape(len(lengths), length, -1))
    times = []
    for job in JOBS:
        tools = dict.fromkeys(grid.levels, our_jobs[job])
        seconds = race(
            grid.repeats, tools | {"hmmlearn": their_jobs[job], "dynamax": compiled_jobs[job]}
        )
        steps = n_steps * (EM_ITERATIONS if job == "EM" else 1)
        times.append({tool: 1e9 * value / steps for tool, value in seconds.items()})
    return times


def small_calls(grid):
    heading("Microseconds a call, with four states", "call", "steps", "latens", "hmmlearn", "ratio")
    for family, n_steps in itertools.product(("Categorical", "Gaussian"), (10, 300)):
        models = pair(f"{family}HMM", random_parameters(family, 4, np.random.default_rng(0)))
        X = models[0].sample(n_steps, random_state=0).X
        for method in "score", "predict", "predict_proba":
            jobs = {
                name: lambda _, call=call, X=X: (timeit.timeit(lambda: call(X), number=1000), None)
                for name, call in zip(
                    ("ours", "theirs"), [getattr(m, method) for m in models], strict=True
                )
            }
            ours, theirs = (
                1e3 * t for t in alternate(grid.repeats, SETTLE_SECONDS, **jobs)[0].values()
            )
            row(
                f"{family.lower()} {method}",
                n_steps,
                f"{ours:.2f}",
                f"{theirs:.0f}",
                f"**{theirs / ours:.0f}**",
            )


def _fit_cases():
    random = np.random.default_rng(0)

    def drawn(n_columns):
        parameters = random_parameters("Gaussian", 4, random)
        parameters |= {
            "means_": random.normal(size=(4, n_columns)),
            "covars_": np.ones((4, n_columns)),
        }
        return with_parameters(hmm.GaussianHMM(4), parameters).sample(100_000, random).X

    yield "full covariance, 4 columns", "GaussianHMM", 4, {"covariance_type": "full"}, drawn(4)
    yield "full covariance, 39 columns", "GaussianHMM", 4, {"covariance_type": "full"}, drawn(39)
    yield "mixture of 3, 4 columns", "GMMHMM", 4, {"n_mix": 3}, drawn(4)
    yield "Poisson, 2 columns", "PoissonHMM", 4, {}, random.poisson(np.exp(1 + drawn(2) / 2))
    with gzip.open(path("dna_c_diphtheriae_NCTC11397.fna.gz", "sequences"), "rt") as file:
        bases = np.unique(list("".join(file.read().split("\n")[1:])), return_inverse=True)[1]
    yield "genome", "CategoricalHMM", 2, {}, bases[:, None]
    prices = np.genfromtxt(path("sp500_1950_2018.csv.gz", "sequences"), delimiter=",", names=True)
    yield "S&P 500 returns", "GaussianHMM", 3, {}, 100 * np.diff(np.log(prices["Close"]))[:, None]


def fits(grid):
    heading(
        "Ten EM iterations from the same start, and a whole fit with latens's defaults",
        *(
            "data",
            "steps",
            "states",
            "threads",
            "latens ms",
            "hmmlearn ms",
            "ratio",
            "default fit s",
        ),
    )
    for (title, name, n, settings, X), threads in itertools.product(_fit_cases(), grid.threads):
        default = getattr(hmm, name)(n, random_state=0, n_jobs=threads, **settings)
        start = copy.deepcopy(default).set_params(n_iter=5, n_init=1).fit(X)
        parameters = {name.lstrip("_"): vars(start)[name] for name in start._attributes.values()}
        ours, theirs = pair(name, parameters, 10, **settings)
        ours.n_jobs = threads
        jobs = {
            "ours": estimator_jobs(ours, X, None)["EM"],
            "theirs": estimator_jobs(theirs, X, None)["EM"],
        }
        with threadpool_limits(threads):
            our_time, their_time = race(grid.repeats, jobs).values()
        cells = (
            f"{1e3 * our_time:.1f}",
            f"{1e3 * their_time:.0f}",
            f"**{their_time / our_time:.0f}**",
        )
        row(title, f"{len(X):,}", n, threads, *cells, f"{timed(default.fit, X)[0]:.2f}")


def sparse_chains(grid):
    heading("Nanoseconds a step by the shape of the chain, on one thread", "chain", "states", *JOBS)
    for n, shape in itertools.product((64, 256, 1024), ("dense", "ring", "left to right")):
        parameters = random_parameters("Categorical", n, np.random.default_rng(0))
        offsets = np.arange(n) - np.arange(n)[:, None]
        allowed = {
            "dense": 1,
            "ring": offsets % n < 3,
            "left to right": (offsets == 0) + 0.01 * (offsets == 1),
        }[shape]
        weights = parameters["transmat_"] if shape == "dense" else allowed
        parameters["transmat_"] = weights / weights.sum(axis=1, keepdims=True)
        model = pair("CategoricalHMM", parameters | {"startprob_": np.eye(n)[0]})[0].set_params(
            n_jobs=1
        )
        X = model.sample(8000, random_state=0).X
        jobs = estimator_jobs(model, X, None)
        seconds = [
            race(grid.repeats, {job: jobs[job]})[job] / (EM_ITERATIONS if job == "EM" else 1)
            for job in JOBS
        ]
        row(shape, n, *(f"{1e9 * value / len(X):.0f}" for value in seconds))


MEMORY = """
import resource, sys, time
import numpy as np
from latens.hmm import GaussianHMM

X = np.random.default_rng(0).standard_normal((int(sys.argv[2]), 1))
model = GaussianHMM(8, n_iter=3, random_state=0).fit(X[:1000])
before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
getattr(model, sys.argv[1])(X)
after = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print((after - before) / 1024, time.perf_counter() - start)
"""


def memory(grid):
    heading("Memory beyond the input, with eight Gaussian states", "job", "steps", "MB", "s")
    for job, n_steps in itertools.product(("score", "fit"), (500_000, 50_000_000)):
        output = subprocess.check_output([sys.executable, "-c", MEMORY, job, str(n_steps)])
        megabytes, seconds = map(float, output.split())
        row(job, f"{n_steps:,}", f"{megabytes:.0f}", f"{seconds:.2f}")
