"""A small model of each class, and a question whose answer its saved file must keep.

`python -m tests.saved.cases` writes the files of the current format that are missing. A file that
a release has had is never written again.
"""

import json
from pathlib import Path

import numpy as np

import latens
from latens import auto, hmm, tagging, topics
from latens._model_file import FORMAT
from latens.text import Vectorizer
from tests.examples import TEXTBOOK, parted, themed_texts

FOLDER = Path(__file__).parent
TEXTS = [*themed_texts(30), "北京大学的学生 in Café", "北京的大学生 café"]
NEW_TEXTS = ["Rain, wind and a late GOAL", "北京大学的学生在 CAFÉ 吃 bread", ""]
POINTS = np.array([[0.1, 1.0], [0.3, 0.8], [-0.2, 1.1], [5.2, -3.0], [4.9, -2.7], [5.0, -3.4]] * 3)
EVENTS = np.array([[5, 1], [4, 2], [6, 0], [1, 5], [0, 6], [2, 4]] * 3)
SENTENCES = ["李明 在 北京 工作", "王芳 来到 上海", "他们 在 研究 生命 的 起源"]
TAGGED = [[("the", "D"), ("dog", "N"), ("runs", "V")], [("a", "D"), ("cat", "N"), ("naps", "V")]]
NAMED = [list(zip("李明在北京", ["B-PER", "I-PER", "O", "B-LOC", "I-LOC"], strict=True))]
SEED = {"random_state": 0}


def _shares(model):
    return model.transform(TEXTBOOK[:3])


def _topics(model):
    return [model.top_words(3), model.transform(NEW_TEXTS)]


def _scores(data):
    return lambda model: [model.score(data), model.predict(data)]


def _tags(model):
    return model.tag_many([["the", "cat", "walks"], ["a", "unknown", "runs"]])


# By the name of the file: how the model was made, and the question.
CASES = {
    "topic-model": (lambda: latens.TopicModel(**SEED).fit(TEXTS), _topics),
    "topic-model-lsa": (lambda: latens.TopicModel(3, model="lsa").fit(TEXTS), _topics),
    "topic-model-in-shards": (
        lambda: latens.distributed.fit(latens.TopicModel(3, **SEED), parted(TEXTS, 2)),
        _topics,
    ),
    "vectorizer": (
        lambda: Vectorizer(weighting="tfidf", ngram_range=(1, 2)).fit(TEXTS[-4:]),
        lambda model: model.transform(NEW_TEXTS).toarray(),
    ),
    "lda": (lambda: topics.LDA(2, **SEED).fit(TEXTBOOK), _shares),
    "lda-online": (
        lambda: topics.LDA(2, **SEED).partial_fit(TEXTBOOK),
        lambda model: [_shares(model), model.bound_],
    ),
    "plsa": (lambda: topics.PLSA(2, max_iter=9, **SEED).fit(TEXTBOOK), _shares),
    "mixture": (lambda: topics.MixtureOfUnigrams(2, **SEED).fit(TEXTBOOK), _shares),
    "unigram": (lambda: topics.Unigram().fit(TEXTBOOK), lambda model: model.perplexity(TEXTBOOK)),
    "lsa": (lambda: topics.LSA(2).fit(TEXTBOOK), _shares),
    "categorical-hmm": (lambda: hmm.CategoricalHMM(2, **SEED).fit("aabaccdcaab"), _scores("abcd")),
    "gaussian-hmm": (lambda: hmm.GaussianHMM(2, "full", **SEED).fit(POINTS), _scores(POINTS[:6])),
    "gmm-hmm": (lambda: hmm.GMMHMM(2, n_mix=2, **SEED).fit(POINTS), _scores(POINTS[:6])),
    "multinomial-hmm": (lambda: hmm.MultinomialHMM(2, **SEED).fit(EVENTS), _scores(EVENTS[:6])),
    "poisson-hmm": (lambda: hmm.PoissonHMM(2, **SEED).fit(EVENTS), _scores(EVENTS[:6])),
    "segmenter": (
        lambda: tagging.Segmenter().fit(SENTENCES),
        lambda model: model.cut("王芳在北京研究生命"),
    ),
    "segmenter-with-words": (
        lambda: _with_word(tagging.Segmenter()),
        lambda model: model.tag_text("学习云原生"),
    ),
    "pos-tagger": (lambda: tagging.PosTagger().fit(TAGGED), _tags),
    "pos-tagger-counts": (lambda: tagging.PosTagger("counts").fit(TAGGED), _tags),
    "entity-recognizer": (
        lambda: tagging.EntityRecognizer().fit(NAMED),
        lambda model: model.entities("李明在北京，王芳在上海"),
    ),
    "classifier": (
        lambda: auto.Classifier(None, 0).fit(POINTS, POINTS[:, 0] > 2),
        lambda model: model.predict_proba(POINTS[:6] / 2),
    ),
    "text-classifier": (
        lambda: auto.TextClassifier(None, 0).fit(TEXTS[:30], ["sky", "sport", "food"] * 10),
        lambda model: [model.predict(NEW_TEXTS[:2]), model.predict_proba(NEW_TEXTS)],
    ),
}


def _with_word(segmenter):
    segmenter.add_word("云原生", tag="nz")
    return segmenter


def answer(name, model):
    """As JSON would give it back."""
    return json.loads(json.dumps(CASES[name][1](model), default=lambda array: array.tolist()))


if __name__ == "__main__":
    folder = FOLDER / f"format-{FORMAT}"
    folder.mkdir(exist_ok=True)
    for name, (make, _) in CASES.items():
        if not (path := folder / f"{name}.latens").exists():
            (model := make()).save(path)
            path.with_suffix(".json").write_text(json.dumps(answer(name, model)) + "\n")
