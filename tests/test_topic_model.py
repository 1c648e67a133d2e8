import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from latens import TopicModel
from latens.text import Corpus, Vectorizer
from tests.examples import THEMES, themed_texts


@pytest.fixture(params=["lda", "plsa", "mixture", "lsa"])
def model(request):
    return TopicModel(3, model=request.param, random_state=0)


def test_it_finds_the_themes_largest_first(model):
    texts = themed_texts()
    model.fit(texts + texts[2::3] * 2 + texts[1::3])
    assert list(map(set, model.top_words(6))) == list(map(set, THEMES[::-1]))
    assert model.transform(["Storm and FROST", "the oven"]).argmax(axis=1).tolist() == [2, 0]


def test_top_documents_are_positions_and_shares(model):
    matches = model.fit(themed_texts()).top_documents(1, 5)
    assert len({match.position % 3 for match in matches}) == 1
    assert [match.score for match in matches] == sorted(model.doc_topic_[:, 1])[:-6:-1]
    assert len(model.top_documents(0, 1000)) == 60
    with pytest.raises(ValueError, match="topic must be a whole number from 0 to 2"):
        model.top_documents(3)


def test_one_row_in_gives_one_row_out(model):
    texts = ["", *themed_texts(), "of the 42"]
    shares = model.fit_transform(iter(texts))
    assert shares.shape == model.doc_topic_.shape == (62, 3)
    assert_array_equal(model.transform(texts), shares)
    assert model.transform([]).shape == (0, 3)


def test_counts_are_matched_to_the_model_by_word(model):
    texts = themed_texts()
    vectorizer = Vectorizer()
    counts, words = vectorizer.fit_transform(texts), list(vectorizer.vocabulary_)
    shares = model.fit_transform(texts)
    assert_allclose(
        model.transform(Corpus(counts=counts[:, ::-1], vocabulary=words[::-1])), shares, atol=1e-12
    )
    assert_array_equal(model.fit(Corpus(counts=counts, vocabulary=words)).transform(texts), shares)
    with pytest.raises(ValueError, match="shares no word"):
        model.transform(Corpus(counts=counts))


def test_the_given_vectorizer_is_left_unfitted():
    vectorizer = Vectorizer(max_features=4)
    model = TopicModel(2, vectorizer=vectorizer, model_params={"max_iter": 2}).fit(themed_texts())
    assert (model.topic_word_.shape, model.n_iter_) == ((2, 4), 2)
    assert not hasattr(vectorizer, "vocabulary_")


def test_similar_documents_share_the_theme(model):
    matches = model.fit(themed_texts()).similar("Butter, flour and dough", 7)
    assert [match.position % 3 for match in matches] == [2] * 7
    assert 0.9 < matches[-1].score <= matches[0].score <= 1 + 1e-9
    assert model.similar("nothing known") == []


def test_empty_documents_match_nothing(model):
    model.fit(["", *themed_texts(), "of the"])
    for matches in model.similar("rain", 100), model.top_documents(0, 100):
        assert {match.position for match in matches} == set(range(1, 61))


def test_lsa_knows_neighbours_but_no_perplexity():
    model = TopicModel(3, model="lsa").fit(themed_texts())
    assert {word for word, _ in model.nearest_words("RAIN", 5)} == set(THEMES[0]) - {"rain"}
    with pytest.raises(ValueError, match="no perplexity"):
        model.perplexity(themed_texts())


def test_seed_words_are_named_in_any_case():
    model = TopicModel(3, seed_words=[["Oven"], ["rain", "snow"]], random_state=0).fit(
        themed_texts()
    )
    assert [set(model.top_words(6)[topic]) for topic in model.seed_topics_] == [
        set(THEMES[2]),
        set(THEMES[0]),
    ]
    with pytest.raises(ValueError, match="'hail' is not in the vocabulary"):
        TopicModel(3, seed_words=[["hail"]]).fit(themed_texts())


def test_the_default_vectorizer_can_be_tuned():
    model = TopicModel(2).set_params(vectorizer__max_features=4).fit(themed_texts())
    assert model.topic_word_.shape == (2, 4)


def test_it_is_a_step_in_a_pipeline(model):
    labels = np.arange(60) % 3
    pipeline = make_pipeline(model, LogisticRegression()).fit(themed_texts(), labels)
    assert pipeline.score(themed_texts(seed=1), labels) == 1


def test_it_must_be_fitted_first(model):
    for call in model.top_words, lambda: model.transform(["a"]), lambda: model.top_documents(0):
        with pytest.raises(NotFittedError):
            call()


@pytest.mark.parametrize("setting", [{"n_topics": 0}, {"model": "nmf"}, {"vectorizer": "words"}])
def test_bad_settings_are_named(setting):
    with pytest.raises((ValueError, TypeError), match=next(iter(setting))):
        TopicModel(**setting).fit(themed_texts())
