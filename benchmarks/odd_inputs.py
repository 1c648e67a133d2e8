"""Every kind of call, on inputs unlike those of the other tables: odd sizes, scripts and types."""

import copy
import random
import timeit
from functools import partial

import numpy as np
import ot
import pandas as pd
import polars as pl
import rjieba
from gensim.models import KeyedVectors
from hmmlearn import hmm as hmmlearn
from rapidfuzz import distance as fuzz
from rapidfuzz import process
from scipy import stats
from sklearn import decomposition
from sklearn import metrics as their_metrics
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import latens
from benchmarks.measuring import alternate, duration, heading, row, timed
from latens import distance, hmm, metrics, tagging, transport
from latens.text import Vectorizer
from latens.topics import LDA, LSA, PLSA

SCRIPTS = {
    "Russian": (0x430, 32),
    "Hindi": (0x915, 36),
    "Korean": (0xAC00, 2000),
    "Latin": (97, 26),
}
SECONDS_A_JOB = 0.03


def words(script, n, seed=0):
    rng, (first, size) = random.Random(seed), SCRIPTS[script]
    lengths = (rng.randint(2, 4 if size > 100 else 11) for _ in range(n))
    return ["".join(chr(first + rng.randrange(size)) for _ in range(k)) for k in lengths]


def texts(script, n):
    """Zipf's words, in documents whose lengths have a long tail."""
    rng, vocabulary = np.random.default_rng(0), np.array(words(script, 9000), object)
    lengths = 1 + rng.lognormal(3, 1.3, n).astype(int)
    return [" ".join(vocabulary[rng.zipf(1.1, length) % 9000]) for length in lengths]


def text_jobs():
    for script, kind in ("Russian", pd.Series), ("Hindi", pl.Series), ("Korean", list):
        column, peer = kind(texts(script, 3000)), CountVectorizer(token_pattern=r"\S+")
        title = f"count {script}, {kind.__module__.split('.')[0]} {kind.__name__}"
        yield (
            title,
            partial(Vectorizer().fit_transform, column),
            partial(peer.fit_transform, column),
        )
    documents = texts("Latin", 3000)
    tokens, pairs = [text.split() for text in documents], {"ngram_range": (1, 3)}
    for title, data, ours, peer in [
        ("count token lists", tokens, Vectorizer(), CountVectorizer(analyzer=list)),
        ("count three texts", documents[:3], Vectorizer(), CountVectorizer()),
        (
            "TF-IDF of trigrams",
            documents,
            Vectorizer(weighting="tfidf", **pairs),
            TfidfVectorizer(**pairs),
        ),
    ]:
        yield title, partial(ours.fit_transform, data), partial(peer.fit_transform, data)
    ours, peer = Vectorizer().fit(documents), CountVectorizer().fit(documents)
    yield "count one new text", *(partial(v.transform, documents[:1]) for v in (ours, peer))


def topic_jobs():
    documents = texts("Russian", 700)
    counts, steps = Vectorizer().fit_transform(documents), {"max_iter": 10, "random_state": 0}
    factorise = {"beta_loss": "kullback-leibler", "solver": "mu", "init": "random", "tol": 0}
    for k in 3, 37:
        for ours, peer in [
            (LDA(k, tol=0, n_init=1, **steps), decomposition.LatentDirichletAllocation(k, **steps)),
            (PLSA(k, tol=0, n_init=1, **steps), decomposition.NMF(k, **factorise, **steps)),
            (LSA(k), decomposition.TruncatedSVD(k, algorithm="arpack")),
        ]:
            name = f"{type(ours).__name__}, K={k}"
            yield f"{name}, fit 700 documents", *(partial(m.fit, counts) for m in (ours, peer))
            yield (
                f"{name}, transform one",
                *(partial(m.transform, counts[:1]) for m in (ours, peer)),
            )
    dense = np.random.default_rng(0).normal(size=(333, 77))
    yield (
        "LSA, dense",
        partial(LSA(5).fit, dense),
        partial(decomposition.TruncatedSVD(5).fit, dense),
    )
    ours = latens.TopicModel(7).fit(documents)
    peer = make_pipeline(CountVectorizer(), decomposition.LatentDirichletAllocation(7, **steps))
    peer.fit(documents)
    yield "topics of one text", *(partial(m.transform, documents[:1]) for m in (ours, peer))


def hmm_jobs():
    rng = np.random.default_rng(0)
    lengths = [*(1 + rng.lognormal(1, 1.5, 300).astype(int)), 3001]
    points, counts = (
        pd.DataFrame(rng.normal(size=(sum(lengths), 3))),
        rng.poisson(3, (sum(lengths), 1)),
    )
    for kind, n, data, settings in [
        ("GaussianHMM", 3, points, {"covariance_type": "full"}),
        ("CategoricalHMM", 37, counts, {}),
        ("PoissonHMM", 5, counts, {}),
        ("GMMHMM", 3, points, {"n_mix": 2}),
    ]:
        settings = settings | {"n_iter": 3, "tol": -np.inf, "random_state": 0}
        models = getattr(hmm, kind)(n, n_init=1, **settings), getattr(hmmlearn, kind)(n, **settings)
        name = f"{kind}, {n} states"
        yield (
            f"{name}, fit",
            *(lambda m=m, X=data: copy.deepcopy(m).fit(X, lengths) for m in models),
        )
        fitted = [copy.deepcopy(model).fit(data, lengths) for model in models]
        yield f"{name}, posteriors", *(partial(m.predict_proba, data, lengths) for m in fitted)
        yield f"{name}, decode 9 steps", *(partial(m.decode, data[:9]) for m in fitted)
        yield f"{name}, sample 9 steps", *(partial(m.sample, 9) for m in fitted)


def tagging_jobs():
    for title, text in [
        ("four characters", "今天下雨"),
        ("traditional characters", "臺灣的鐵路運輸歷史悠久，環島鐵路於一九九一年完成。" * 40),
        (
            "Chinese with code",
            "运行 pip install foo==1.2.3 之后，访问 http://a.b/c?d=1 即可。" * 40,
        ),
    ]:
        yield f"cut {title}", partial(tagging.cut, text), partial(rjieba.cut, text)
        yield f"tag {title}", partial(tagging.tag_text, text), partial(rjieba.tag, text)


def distance_jobs():
    lines, names = texts("Hindi", 300), words("Korean", 5000)
    a, b = sorted(lines, key=len)[150:152]
    edits = fuzz.Levenshtein
    for title, pair in [
        ("Hindi lines", (a, b)),
        ("bytes", (a.encode()[:60], b.encode()[:60])),
        ("token lists", (a.split(), b.split())),
        ("lists of numbers", (list(range(40)), list(range(3, 50, 2)))),
        ("a word and a page", (a[:7], max(lines, key=len))),
        ("emoji", ("🙂🙃😀 ok", "🙃😀😎 ok!")),
    ]:
        yield (
            f"levenshtein, {title}",
            *(partial(f, *pair) for f in (distance.levenshtein, edits.distance)),
        )
    for title, ours, peer, pair in [
        ("similarity", distance.similarity, edits.normalized_similarity, names[:2]),
        ("hamming", distance.hamming, fuzz.Hamming.distance, (a[:30], b[:30])),
        ("jaro_winkler", distance.jaro_winkler, fuzz.JaroWinkler.distance, (a, b)),
        ("edit_script", distance.edit_script, edits.editops, (a, b)),
    ]:
        yield title, partial(ours, *pair), partial(peer, *pair)
    scorer = {"scorer": edits.distance, "workers": -1}
    for title, sides in [
        ("3 by 5", (names[:3], names[3:8])),
        ("1 by 5,000, pandas", (names[:1], pd.Series(names))),
        ("5,000 by 1, Polars", (pl.Series(names), names[:1])),
        ("lines of skewed lengths", (lines, lines[::-1])),
    ]:
        peer = partial(
            process.cdist, *sides, **scorer | {"workers": 1 if len(sides[0]) < 9 else -1}
        )
        yield f"cdist, {title}", partial(distance.cdist, *sides), peer
    sides = lines, lines[::-1]
    yield (
        "paired lines",
        partial(distance.paired, *sides),
        partial(process.cpdist, *sides, **scorer),
    )
    for title, choices, query in ("names", names, names[9] + "a"), ("lines", lines, a[::-1]):
        peer = partial(process.extractOne, query, choices, scorer=edits.distance)
        yield (
            f"nearest of {len(choices):,} {title}",
            partial(distance.Index(choices).nearest, query),
            peer,
        )


def transport_jobs():
    rng = np.random.default_rng(0)
    for n, m in (5, 7), (3, 3000), (301, 97):
        x, y = rng.normal(size=(n, 50)), rng.normal(size=(m, 50))
        a, b, cost = rng.dirichlet([0.3] * n), rng.dirichlet([3] * m), rng.random((n, m))
        yield f"emd, {n} by {m}", *(partial(f, a, b, cost) for f in (transport.emd, ot.emd2))
        yield f"plan, {n} by {m}", *(partial(f, a, b, cost) for f in (transport.plan, ot.emd))
        yield (
            f"sinkhorn, {n} by {m}",
            *(partial(f, a, b, cost, 0.1) for f in (transport.sinkhorn, ot.sinkhorn2)),
        )
        yield (
            f"points in 50 dimensions, {n} by {m}",
            partial(transport.emd_points, x, y, a, b),
            lambda x=x, y=y, a=a, b=b: ot.emd2(a, b, ot.dist(x, y, "euclidean")),
        )
        samples = pd.Series(x[:, 0]), pd.Series(y[:, 0])
        yield (
            f"emd_1d, {n} and {m}",
            *(partial(f, *samples) for f in (transport.emd_1d, stats.wasserstein_distance)),
        )
    vectors, vocabulary = KeyedVectors(100), sorted(set(words("Latin", 500)))
    vectors.add_vectors(vocabulary, rng.normal(size=(len(vocabulary), 100)))
    pair = vocabulary[:13], vocabulary[9:40]
    ours = partial(transport.word_movers_distance, *pair, vectors)
    yield "word mover's distance", ours, partial(vectors.wmdistance, *pair, norm=False)


def metric_jobs():
    rng = np.random.default_rng(0)
    for n in 30, 100_000:
        classes, scores = np.arange(n) % 7, rng.dirichlet([1] * 7, n)
        names = pd.Series(np.array(list("abcdefg"))[classes])
        tied, weights = pl.Series(scores[:, 0].round(2)), {"sample_weight": rng.random(n)}
        for title, name, arguments, options in [
            ("lists", "roc_auc_score", ((classes > 4).tolist(), scores[:, 0].tolist()), {}),
            (
                "Polars, weights, ties",
                "average_precision_score",
                (pl.Series(classes > 4), tied),
                weights,
            ),
            ("seven classes", "roc_auc_score", (classes, scores), {"multi_class": "ovo"}),
            ("pandas strings", "f1_score", (names, names[::-1]), {"average": "macro"}),
            ("pandas strings", "roc_curve", (names, scores[:, 0]), {"pos_label": "a"}),
            ("integers", "precision_score", (classes % 2, classes // 4), {}),
        ]:
            functions = (getattr(module, name) for module in (metrics, their_metrics))
            yield f"{name}, {title}, {n:,}", *(partial(f, *arguments, **options) for f in functions)


def _repeated(job):
    job()
    count = max(int(SECONDS_A_JOB / timed(job)[0]), 1)
    return lambda _: (timeit.timeit(job, number=count) / count, None)


def sweep(grid):
    """The worst first."""
    peers = {
        text_jobs: "scikit-learn",
        topic_jobs: "scikit-learn",
        hmm_jobs: "hmmlearn",
        tagging_jobs: "rjieba",
        distance_jobs: "RapidFuzz",
        transport_jobs: "POT, SciPy or gensim",
        metric_jobs: "scikit-learn",
    }
    found = []
    for jobs, name in peers.items():
        for title, ours, peer in jobs():
            times = alternate(grid.repeats, 0, ours=_repeated(ours), peer=_repeated(peer))[0]
            found.append((times["peer"] / times["ours"], title, name, times["peer"], times["ours"]))
    heading("Odd inputs", "job", "peer", "its time", "latens", "ratio")
    for ratio, title, name, *times in sorted(found):
        row(title, name, *map(duration, times), f"**{ratio:.1f}**")
