import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import normalized_mutual_info_score

from latens import TopicModel
from latens.text import Vectorizer, read_corpus
from latens.topics import LDA, MixtureOfUnigrams


@pytest.fixture(scope="module")
def newsgroups(corpora):
    return read_corpus(corpora / "20newsgroups.jsonl.gz")


@pytest.mark.parametrize(
    ("name", "shape", "tokens"),
    [("ap.ldac.gz", (2246, 10473), 435_838), ("docword.kos.txt.gz", (3430, 6906), 467_714)],
)
def test_published_counts_are_read_whole(corpora, name, shape, tokens):
    corpus = read_corpus(corpora / name)
    assert (corpus.counts.shape, corpus.counts.sum()) == (shape, tokens)
    assert len(corpus.vocabulary) == shape[1]


def test_perplexity_on_ap_falls_with_more_topics(corpora):
    counts = read_corpus(corpora / "ap.ldac.gz").counts
    fits = [LDA(n_topics, random_state=0).fit(counts[:2000]) for n_topics in (5, 20, 50)]
    few, some, many = (fit.perplexity(counts[2000:]) for fit in fits)
    assert few > some > many


def test_a_stream_with_default_settings_uses_its_topics(corpora):
    counts = read_corpus(corpora / "docword.kos.txt.gz").counts
    counts = counts[np.random.default_rng(0).permutation(counts.shape[0])]
    stream, test = LDA(20, random_state=0), counts[3000:]
    for first in range(0, 3000, 100):
        stream.partial_fit(counts[first : first + 100])
    fitted = LDA(20, random_state=0).fit(counts[:2950])
    before = fitted.perplexity(test)
    assert np.sum(stream.topic_prob_ > 0.01) >= 15
    assert stream.perplexity(test) < 1.2 * before

    for document in range(2950, 3000):
        fitted.partial_fit(counts[[document]])
    assert fitted.perplexity(test) < 1.03 * before


def test_default_newsgroup_topics_are_words_and_follow_the_groups(newsgroups):
    model = TopicModel(20, random_state=0).fit(newsgroups)
    for words in model.top_words(10):
        assert not any(map(str.isdigit, words))
        assert len(ENGLISH_STOP_WORDS.intersection(words)) <= 2
        assert not {"ax", "max"} <= set(words)
    assert normalized_mutual_info_score(newsgroups.labels, model.doc_topic_.argmax(axis=1)) > 0.4


def test_fifty_documents_are_enough(newsgroups):
    texts, labels = np.array(newsgroups.texts, object), np.array(newsgroups.labels)
    is_long = np.array([500 < len(text) < 3000 for text in texts])
    groups = "rec.sport.hockey", "sci.crypt"
    chosen = np.concatenate([np.flatnonzero(is_long & (labels == group))[:25] for group in groups])
    topics = TopicModel(2, random_state=0).fit(texts[chosen]).doc_topic_.argmax(axis=1)
    agreeing = np.sum(topics == (labels[chosen] == groups[0]))
    assert max(agreeing, 50 - agreeing) >= 45


def test_the_mixture_clusters_titles_better_than_k_means(corpora):
    titles = read_corpus(corpora / "stackoverflow_titles.jsonl.gz")
    counts, weights = (Vectorizer(weighting=w).fit_transform(titles) for w in ("count", "tfidf"))

    def mean_score(cluster):
        # The scores of single seeds overlap, so one pair of fits would be a toss of a coin.
        return np.mean([normalized_mutual_info_score(titles.labels, cluster(s)) for s in range(5)])

    scores = [
        mean_score(lambda s: MixtureOfUnigrams(20, random_state=s).fit(counts).predict(counts)),
        mean_score(lambda s: KMeans(20, n_init=5, random_state=s).fit_predict(weights)),
    ]
    assert scores[0] > scores[1]


def test_chinese_headlines_split_into_words_that_recur(corpora):
    vectorizer = Vectorizer()
    counts = vectorizer.fit_transform(read_corpus(corpora / "thucnews_titles.jsonl.gz"))
    assert np.median(counts.getnnz(axis=1)) >= 4
    assert counts.getnnz(axis=0).min() >= 5
    assert {"房地产", "大学生", "高考"} <= vectorizer.vocabulary_.keys()
    assert not {"房地", "的", "我们"} & vectorizer.vocabulary_.keys()
