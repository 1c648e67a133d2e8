"""Segmenting against jieba and rjieba, and tagging against TnT and CRFsuite."""

import copy
import functools
import statistics
import subprocess
import sys

from benchmarks.corpora import path
from benchmarks.measuring import alternate, heading, row, timed
from benchmarks.tagging_peers import crfsuite, tnt
from latens.tagging import EntityRecognizer, PosTagger, Segmenter, cut, read_tagged

# Each corpus's training and test file. People's Daily is one file, split nine to one.
CORPORA = {
    "People's Daily": (PosTagger, "zh_pd199801.wordtag.txt", None),
    "GSD": (PosTagger, "zh_gsd_v1_train.conllu", "zh_gsd_v1_test.conllu"),
    "EWT": (PosTagger, "en_ewt-ud-train.conllu", "en_ewt-ud-test.conllu"),
    "Resume NER": (EntityRecognizer, "zh_resume_train.bmes", "zh_resume_test.bmes"),
    "People's Daily NER": (EntityRecognizer, "zh_pdner_test.bio", "zh_pdner_dev.bio"),
    "WNUT-17": (EntityRecognizer, "en_wnut17_train.bio", "en_wnut17_test.bio"),
}
FIRST_RESULT = "from latens.tagging import cut; cut('我来到北京')"


@functools.cache
def split(name):
    train, test = (
        file and read_tagged(path(f"{file}.gz", "sequences")) for file in CORPORA[name][1:]
    )
    return (train, test) if test else (train[: len(train) * 9 // 10], train[len(train) * 9 // 10 :])


def one_call_each(repeats, items, **functions):
    """Each function's median time for all `items`, with its results dropped as they come."""

    def job(function):
        return lambda _: timed(lambda: sum(len(function(item)) for item in items))

    return alternate(
        repeats, 0.02, **{name: job(function) for name, function in functions.items()}
    )[0]


def scored_as(model, method, function, gold):
    """What `model.evaluate` would say if `function` did its work."""
    stand_in = copy.copy(model)
    setattr(stand_in, method, lambda items: list(map(function, items)))
    result = stand_in.evaluate(gold)
    return 100 * getattr(result, "f1", result)


def segmenting(grid):
    import jieba
    import rjieba

    columns = "corpus", "segmenter", "F1", "jieba's F1", "unknown-word recall", "training s"
    heading(
        "Segmenting, one call a line", *columns, "MB/s", "rjieba MB/s", "ratio", "cut_many MB/s"
    )
    for name in "People's Daily", "GSD":
        train, test = split(name)
        lines = ["".join(word for word, _ in sentence) for sentence in train + test]
        megabytes = sum(len(line.encode()) for line in lines) / 1e6
        their_f1 = scored_as(Segmenter(), "cut_many", jieba.lcut, test)
        for title, (seconds, ours) in {
            "default": (0, Segmenter()),
            "trained": timed(Segmenter().fit, train),
        }.items():
            scores = ours.evaluate(test)
            times = one_call_each(5, lines, ours=ours.cut, theirs=rjieba.cut)
            batch = one_call_each(5, [lines], ours=ours.cut_many)["ours"]
            row(
                *(
                    name,
                    title,
                    f"{100 * scores.f1:.2f}",
                    f"{their_f1:.2f}",
                    f"{100 * scores.unknown_recall:.0f}",
                ),
                f"{seconds:.1f}" if seconds else "",
                *(f"{megabytes / value:.0f}" for value in times.values()),
                f"**{times['theirs'] / times['ours']:.1f}**",
                f"{megabytes / batch:.0f}",
            )
    runs = (timed(subprocess.check_call, [sys.executable, "-c", FIRST_RESULT])[0] for _ in range(5))
    print(f"\nFrom starting Python to the first cut: {statistics.median(runs):.3f} s")


def tagging(grid):
    columns = "corpus", "training", "score", "peer's", "training s", "peer's s"
    heading("Tagging, one call a sentence", *columns, "million tokens/s", "peer's", "ratio")
    for name, (cls, *_) in CORPORA.items():
        train, test = split(name)
        sentences = [[token for token, _ in sentence] for sentence in test]
        millions = sum(map(len, sentences)) / 1e6
        for training, peer in ("counts", tnt), ("perceptron", crfsuite):
            (our_seconds, ours), (their_seconds, theirs) = (
                timed(cls(training).fit, train),
                timed(peer, train),
            )
            times = one_call_each(grid.repeats, sentences, ours=ours.tag, theirs=theirs)
            row(
                *(name, training),
                *(f"{scored_as(ours, 'tag_many', tag, test):.2f}" for tag in (ours.tag, theirs)),
                *(f"{our_seconds:.1f}", f"{their_seconds:.1f}"),
                *(f"{millions / value:.3g}" for value in times.values()),
                f"**{times['theirs'] / times['ours']:.0f}**",
            )


def long_lines(grid):
    heading("One line of Chinese without punctuation", "MB", "s")
    words = (word for sentence in split("People's Daily")[0] for word, _ in sentence)
    text = "".join(filter(str.isalpha, words))
    for megabytes in 5, 50:
        line = (text * 20)[: megabytes * 10**6 // 3]
        row(megabytes, f"{timed(cut, line)[0]:.2f}")
