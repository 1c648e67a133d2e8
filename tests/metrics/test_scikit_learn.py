"""The same arguments give the same results."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as theirs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from latens import metrics

seeded = st.integers(0, 2**32).map(np.random.default_rng)


def pick(rng, *options):
    return options[rng.integers(len(options))]


def weights(rng, count):
    return pick(rng, None, rng.random(count), np.r_[np.ones(4), rng.integers(0, 3, count - 4)])


def assert_same(name, *arguments, **options):
    with warnings.catch_warnings(action="ignore"):
        found = getattr(metrics, name)(*arguments, **options)
        expected = getattr(theirs, name)(*arguments, **options)
    if name == "roc_curve":  # scikit-learn 1.6 leaves thresholds in 32 bits, and later ones do not
        expected = *expected[:2], expected[2].astype(float)
    for ours, true in zip(
        *((r if isinstance(r, tuple) else [r]) for r in (found, expected)), strict=True
    ):
        np.testing.assert_allclose(ours, true, rtol=1e-12, atol=1e-15, strict=True)


@settings(max_examples=80)
@given(seeded)
def test_two_classes(rng):
    count = pick(rng, 4, 30, 256, 257, 1500)
    flags = np.r_[0, 1, rng.random(count - 2) < rng.random()].astype(int)
    scores = rng.normal(pick(rng, 0, 9, -9), size=count) + flags
    scores = pick(
        rng, scores, scores.round(), scores.round(2), scores.astype("f4"), scores.astype(int)
    )
    names = np.array(pick(rng, [0, 1], [False, True], [-1, 1], [0.0, 1.0], [1, 2], ["no", "yes"]))
    wrap = pick(rng, np.asarray, np.asarray, np.ndarray.tolist, pd.Series, pl.Series)
    data, weight = (wrap(names[flags]), wrap(scores)), {"sample_weight": weights(rng, count)}
    assert_same("roc_auc_score", *data, max_fpr=pick(rng, None, None, 0.3), **weight)
    options = {"pos_label": pick(rng, *names.tolist()), **weight}
    assert_same("average_precision_score", *data, **options)
    for curve in "roc_curve", "precision_recall_curve":
        assert_same(curve, *data, drop_intermediate=pick(rng, True, False), **options)


@given(seeded, st.sampled_from([None, "macro", "micro", "weighted"]))
def test_several_classes(rng, average):
    labels = np.array(list("abcd"))[np.r_[0:4, rng.integers(0, 4, 50)]]
    scores = rng.multinomial(8, np.full(4, 0.25), 54) / 8
    options = {"average": average, "sample_weight": weights(rng, 54)}
    assert_same("roc_auc_score", labels, scores, multi_class="ovr", **options)
    assert_same("average_precision_score", labels, scores, **options)
    if average in ("macro", "weighted"):
        assert_same("roc_auc_score", labels, scores, multi_class="ovo", average=average)
        wider = np.pad(scores, ((0, 0), (0, 1)))
        for how, mean in ("ovo", average), ("ovr", "weighted"):
            assert_same(
                "roc_auc_score", labels, wider, multi_class=how, average=mean, labels=list("abcde")
            )


@given(seeded, st.sampled_from([None, "macro", "micro", "weighted", "samples"]))
def test_several_labels(rng, average):
    flags = np.vstack([np.eye(4), rng.permuted(np.tile([0, 1, 1, 0], (30, 1)), axis=1)]).astype(int)
    options = {"average": average, "sample_weight": weights(rng, 34)}
    for name in "roc_auc_score", "average_precision_score":
        assert_same(name, flags, rng.integers(0, 5, flags.shape), **options)
    guesses = pick(rng, np.asarray, sparse.csr_array)((rng.random(flags.shape) < 0.2).astype(int))
    options |= {"labels": pick(rng, None, [3, 1]), "zero_division": pick(rng, "warn", 1, np.nan)}
    assert_same("fbeta_score", flags, guesses, beta=2, **options)
    assert_same("precision_score", flags, guesses, **options)


@settings(max_examples=80)
@given(seeded, st.sampled_from([None, "binary", "macro", "micro", "weighted"]))
def test_predicted_labels(rng, average):
    names = np.array(pick(rng, [1, 0, 5, -3], list("bacd")))
    truth, guess = (
        names[rng.integers(0, 2 if average == "binary" else pick(rng, 1, 3, 4), 8)] for _ in "ab"
    )
    options = {
        "average": average,
        "sample_weight": weights(rng, 8),
        "zero_division": pick(rng, "warn", 0, 1, np.nan),
    }
    if average == "binary":
        options["pos_label"] = names[0].item()
    else:
        options["labels"] = pick(rng, None, names[::-1], names[2:])
    for name in "precision_score", "recall_score", "f1_score":
        assert_same(name, truth, guess, **options)
    assert_same("fbeta_score", truth, guess, beta=pick(rng, 0, 0.5, np.inf), **options)


def test_average_precision_of_one_class():
    assert_same("average_precision_score", [1, 1], [0.2, 0.3])
    with pytest.warns(UserWarning, match="no positive"):
        assert metrics.average_precision_score([0, 0], [0.2, 0.3]) == 0


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("roc_auc_score", "predict_proba"),
        ("average_precision_score", "decision_function"),
        ("recall_score", "predict"),
    ],
)
def test_they_work_as_scorers(name, method):
    x = np.random.default_rng(0).normal(size=(90, 3))
    scorers = (
        theirs.make_scorer(getattr(m, name), response_method=method) for m in (metrics, theirs)
    )
    results = [
        cross_val_score(LogisticRegression(), x[:, :2], x.sum(axis=1) > 0, scoring=s)
        for s in scorers
    ]
    np.testing.assert_allclose(*results)
