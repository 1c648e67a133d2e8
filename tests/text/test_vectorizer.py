import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from latens.text import Vectorizer
from tests.examples import themed_texts
from tests.reference import text as naive

KEEP_ALL = {"stop_words": None, "min_df": 1, "max_df": 1.0}
PIECES = [
    *"abAB12 .-\nßÉяЯΣςＡｂ１ﬁ北京大𠮷あｶﾞ한",
    "e\u0301",
    "abcdefghijklmnop",
    " some plain words " * 3,
]


def rows(texts, **settings):
    vectorizer = Vectorizer(**settings)
    counts = vectorizer.fit_transform(texts)
    assert counts.has_canonical_format
    assert (vectorizer.transform(texts) != counts).nnz == 0
    terms = vectorizer.get_feature_names_out()
    return [dict(zip(terms[row.indices], row.data, strict=True)) for row in counts]


def zipf_texts(n_documents, length=60):
    words = np.random.default_rng(0).zipf(1.3, (n_documents, length))
    return [" ".join(f"w{word}" for word in document) for document in words]


@settings(max_examples=300)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), max_size=4),
    st.sampled_from([(1, 1), (1, 2), (2, 3)]),
)
def test_counts_equal_the_naive_ones(texts, ngram_range):
    texts = [*texts, "never an empty vocabulary"]
    expected = [naive.counts(naive.words(text), *ngram_range) for text in texts]
    assert rows(texts, ngram_range=ngram_range, **KEEP_ALL) == expected


@given(st.text(st.characters(), max_size=200))
def test_any_text_gives_terms_without_spaces(text):
    [row] = rows([text + " word"], **KEEP_ALL)
    assert all(term.split() == [term] for term in row)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Straße STRASSE", "strasse"),
        ("café cafe\u0301 CAFÉ", "café"),
        ("ＩＰｈｏｎｅ１５ iPhone15", "iphone15"),
        ("İstanbul Istanbul", "istanbul"),
        ("hy\u00adphen\u200bation", "ation hyphen"),
        ("John’s 'John' O'Brien l'homme don't", "don't homme john o'brien"),
        ("new_york _really_ ____ well-known", "known new_york really well"),
        ("Java™ 3.14 1993 ２０ x mp3 👍🏽", "java mp3"),
        ("हिन्दी भाषा", "भाषा हिन्दी"),
        ("北京大学的猫，好iPhone⼿机", "iphone 北京大学 手机 猫"),
        ("lone\ud800surrogate\0nul", "lone nul surrogate"),
        ("begin\nM" + "'AX>" * 15 + "\nend", "begin end"),
        ("MAKE ALL THE NOISE!!! MAKE ALL THE NOISE!!! MAKE ALL", "all make noise the"),
    ],
)
def test_words(text, terms):
    assert sorted(rows([text], **KEEP_ALL)[0]) == terms.split()


def test_numbers_and_single_letters_on_request():
    assert rows(["C in 1972"], min_length=1, keep_numbers=True) == [{"1972": 1, "c": 1}]


@pytest.mark.parametrize(
    "settings",
    [
        {"min_df": 3, "max_df": 0.5},
        {"min_df": 0.01, "max_df": 200, "ngram_range": (1, 2)},
        {"min_df": 2, "max_df": 1.0, "ngram_range": (2, 3), "stop_words": ["w1", "w3"]},
    ],
)
@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_it_equals_scikit_learn_on_any_number_of_threads(settings, n_jobs):
    texts, settings = zipf_texts(3000), {"stop_words": None} | settings
    for weighting, peer in ("count", CountVectorizer), ("tfidf", TfidfVectorizer):
        ours, theirs = Vectorizer(weighting=weighting, n_jobs=n_jobs, **settings), peer(**settings)
        assert_allclose(
            abs(ours.fit_transform(texts) - theirs.fit_transform(texts)).max(), 0, atol=1e-14
        )
        assert ours.vocabulary_ == theirs.vocabulary_


def test_max_features_breaks_ties_alphabetically():
    assert rows(["dd cc bb ee ee"], max_features=2) == [{"bb": 1, "ee": 2}]


def test_shares_of_documents_are_exact():
    texts = ["seven all"] * 7 + ["all"] * 93
    assert rows(texts, stop_words=None, min_df=0.07, max_df=0.07)[0] == {"seven": 1}


def test_automatic_limits_drop_the_rarest_and_commonest_terms():
    frequencies = Vectorizer().fit_transform(zipf_texts(50, length=300)).getnnz(axis=0)
    assert frequencies.min() == 2
    assert 20 < frequencies.max() <= 25


def test_automatic_limits_spare_a_small_vocabulary():
    assert rows(["rain wind"] * 49 + ["rain snow"])[-1] == {"rain": 1, "snow": 1}


def test_stop_words_follow_the_language():
    german = "Der Hund und die Katze sind nicht in dem Haus, aber sie war mit ihm."
    assert sorted(rows([german])[0]) == ["haus", "hund", "katze"]
    assert sorted(rows(["They won't die in the war they won"])[0]) == ["die", "war", "won"]
    assert rows(["我们，北京"]) == [{"北京": 1}]
    assert rows(["le chat the"], stop_words="fr") == [{"chat": 1, "the": 1}]
    assert rows(["THE Cat sat"], stop_words=["ＣＡＴ"]) == [{"sat": 1, "the": 1}]


def test_given_tokens_are_kept_as_they_are():
    tokens = ["New York", "C++", "x", "42", "The", "，", " ", "北京大学", "x"]
    expected = [{"New York": 1, "C++": 1, "x": 2, "42": 1, "北京大学": 1}, {}]
    assert rows([tokens, []]) == expected
    assert rows(["|".join(tokens), ""], tokenizer=lambda text: iter(text.split("|"))) == expected
    assert rows([["The", "!"]], stop_words=None) == [{"The": 1, "!": 1}]


def test_tokens_in_many_batches_equal_text():
    texts = zipf_texts(5000)
    assert (
        Vectorizer().fit_transform(texts) != Vectorizer().fit_transform(map(str.split, texts))
    ).nnz == 0


def test_a_given_vocabulary_fixes_the_columns():
    counts = Vectorizer(vocabulary=["wind", "the", "hail"]).fit_transform(["the rain, the wind"])
    assert counts.toarray().tolist() == [[1, 2, 0]]


def test_terms_with_capitals_match_raw_text():
    assert rows(["Python and JAVA, I"], vocabulary=["Python", "Java", "Go"]) == [
        {"Python": 1, "Java": 1}
    ]
    vectorizer = Vectorizer().fit([["Rain", "Wind", "wind"]])
    assert vectorizer.transform(["Rain Wind"]).toarray().tolist() == [[1, 0, 1]]
    assert vectorizer.transform([["rain"]]).nnz == 0


@pytest.mark.parametrize("column", [tuple, iter, np.array, pd.Series, pl.Series])
def test_any_column_of_texts_will_do(column):
    expected = Vectorizer().fit_transform(themed_texts()).toarray()
    assert_array_equal(Vectorizer().fit_transform(column(themed_texts())).toarray(), expected)


def test_strings_do_not_grow():
    text = "".join(["北京 café "] * 100)
    size = sys.getsizeof(text)
    Vectorizer().fit([text])
    assert sys.getsizeof(text) == size


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        ("one text", {}, "not one str"),
        (pd.DataFrame({"text": ["rain"]}), {}, "one column"),
        ([], {}, "texts is empty"),
        (["rain", None], {}, r"texts\[1\] is None"),
        (pd.Series(["rain", np.nan]), {}, r"texts\[1\] is nan"),
        ([b"rain"], {}, "Decode bytes"),
        (["rain", ["wind"]], {}, "must both be"),
        ([["rain"], ["wind", 3]], {}, r"texts\[1\] has the token 3"),
        (["the 42"], {}, "only stop words"),
        (["rain"], {"min_df": 2}, "Lower min_df"),
        (["rain"], {"max_df": 1.5}, "max_df"),
        (["rain"], {"max_features": 0}, "max_features"),
        (["rain"], {"weighting": "bm25"}, "weighting"),
        (["rain"], {"stop_words": "klingon"}, "stop_words"),
        (["rain"], {"ngram_range": (2, 1)}, "ngram_range"),
        (["rain"], {"tokenizer": str.lower}, "tokenizer must return"),
        (["rain"], {"vocabulary": ["a", "a"]}, "each once"),
    ],
)
def test_bad_input_is_named(texts, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Vectorizer(**settings).fit(texts)
