import pickle
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import latens
from latens.tagging import EntityRecognizer, PosTagger, Segmenter, cut, read_tagged

both_trainings = pytest.mark.parametrize("training", ["counts", "perceptron"])
TOKENS = ["Ann", "Lee", "Bo", "met", "New", "York", "City", "people"]
# Each scheme's tags for those tokens, and what its well-formed taggings look like.
SCHEMES = {
    "BIO": ("B-P I-P B-P O B-L I-L I-L O", r"(O |B-(.) (I-\2 )*)*"),
    "IOB1": ("I-P I-P B-P O I-L I-L I-L O", r"(O |I-(.) ([IB]-\2 )*)*"),
    "IOE": ("I-P E-P E-P O I-L I-L E-L O", r"(O |E-. |I-(.) (I-\2 )*E-\2 )*"),
    "BMES": ("B-P E-P S-P O B-L M-L E-L O", r"(O |S-. |B-(.) (M-\2 )*E-\2 )*"),
    "BIOES": ("B-P E-P S-P O B-L I-L E-L O", r"(O |S-. |B-(.) (I-\2 )*E-\2 )*"),
    "BILOU": ("B-P L-P U-P O B-L I-L L-L O", r"(O |U-. |B-(.) (I-\2 )*L-\2 )*"),
}


def sentences(*lines):
    return [[tuple(item.split("/")) for item in line.split()] for line in lines]


def recognizer(scheme, training="perceptron"):
    return EntityRecognizer(training).fit([zip(TOKENS, SCHEMES[scheme][0].split(), strict=True)])


@both_trainings
def test_an_unknown_word_takes_its_tag_from_its_place(training):
    tagger = PosTagger(training).fit(sentences("the/D dog/N runs/V"))
    assert tagger.tag(["the", "cat", "runs"]) == ["D", "N", "V"]
    assert tagger.tag([]) == []


@both_trainings
def test_an_unknown_word_takes_its_tag_from_its_affixes_and_shape(training):
    words = "walking/V talking/V singing/V slowly/R badly/R madly/R Rome/P Oslo/P 12/C 7/C 305/C"
    tagger = PosTagger(training).fit(sentences(*words.split()))
    assert tagger.tag_many([["jumping"], ["gladly"], ["Kyiv"], ["９９"]]) == [
        ["V"],
        ["R"],
        ["P"],
        ["C"],
    ]


@both_trainings
def test_a_tag_depends_on_the_two_before_it(training):
    tagger = PosTagger(training).fit(sentences("x/A x/A x/B " * 8) * 3)
    assert "".join(tagger.tag(["x"] * 30)) == "AAB" * 10


@both_trainings
def test_many_tags_are_told_apart(simd_level, training):
    words = [f"{a}{b}" for a in "abcdefg" for b in "klmnopqrst"]
    tagger = PosTagger(training).fit([[(word, word.upper())] * 2 for word in words] * 3)
    assert tagger.tag_many([[word] * 2 for word in words]) == [[word.upper()] * 2 for word in words]


@both_trainings
@pytest.mark.parametrize("scheme", SCHEMES)
def test_entity_tags_come_out_well_formed_in_the_scheme_they_came_in(scheme, training):
    model = recognizer(scheme, training)
    assert (model.scheme_, " ".join(model.tag(TOKENS))) == (scheme, SCHEMES[scheme][0])
    assert model.entities(TOKENS) == [(0, 2, "P"), (2, 3, "P"), (4, 7, "L")]

    @given(st.lists(st.sampled_from(TOKENS) | st.text(max_size=3)))
    def check(tokens):
        tags = model.tag(tokens)
        assert re.fullmatch(SCHEMES[scheme][1], "".join(f"{tag} " for tag in tags))
        assert [tags] == model.tag_many([tuple(tokens)])
        assert len(tags) == len(tokens)

    check()


def test_raw_text_gives_entities_by_character():
    text = "Ann  Lee Bo met New York City people"
    assert [text[start:end] for start, end, _ in recognizer("BIO").entities(text)] == [
        "Ann  Lee",
        "Bo",
        "New York City",
    ]
    chinese = EntityRecognizer().fit(sentences("李/B-PER 明/I-PER 在/O 北/B-LOC 京/I-LOC"))
    assert chinese.entities(" 李明在北京", segmenter=Segmenter()) == [(1, 3, "PER"), (4, 6, "LOC")]
    assert all(end - start == 1 for start, end, _ in chinese.entities("北\n\n京"))


def test_raw_text_is_tagged_on_the_same_cut():
    tagger, text = PosTagger().fit(sentences("我/r 来到/v 北京/ns")), "我来到北京清华大学"
    assert [word for word, _ in tagger.tag_text(text)] == cut(text)
    segmenter = Segmenter()
    segmenter.add_word("北京清华大学")
    assert tagger.tag_text(text, segmenter=segmenter)[-1].token == "北京清华大学"


def test_accuracy_is_the_share_of_tokens():
    tagger = PosTagger().fit(sentences("the/D dog/N runs/V"))
    assert tagger.evaluate(sentences("the/D dog/N runs/V", "the/D dog/X")) == 4 / 5


def test_an_entity_must_match_in_span_and_type():
    # It finds P at 0-2, P at 2-3 and L at 4-7. Only the first is among these four.
    gold = ["B-P", "I-P", "B-X", "O", "I-L", "I-L", "O", "B-L"]
    scores = recognizer("BIO").evaluate([zip(TOKENS, gold, strict=True)])
    assert scores[:3] == pytest.approx((1 / 3, 1 / 4, 2 / 7))
    assert scores.by_type == {"L": (0, 0, 0), "P": (1 / 2, 1, 2 / 3), "X": (0, 0, 0)}


@both_trainings
def test_a_model_survives_a_file_that_holds_no_training_text(tmp_path, training):
    model = recognizer("IOB1", training)
    model.save(tmp_path / "model")
    assert b"York" not in (tmp_path / "model").read_bytes()
    for other in latens.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert other.tag(TOKENS) == model.tag(TOKENS)
        assert other._weights == recognizer("IOB1", training)._weights


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recognizer("BIO").tag("raw text"), "tag_text"),
        (lambda: recognizer("BIO").tag_many(["raw text"]), r"sentences\[0\]"),
        (lambda: recognizer("BIO").tag(["a", 1]), r"tokens\[1\] is 1"),
        (lambda: PosTagger().tag(["a"]), "not fitted"),
        (lambda: PosTagger().fit([("the", "D")]), r"tagged\[0\]\[0\] is 'the'"),
        (lambda: PosTagger().fit([[]]), "no tokens"),
        (lambda: PosTagger("crf").fit(sentences("a/A")), "training must be one of"),
        (lambda: PosTagger().fit([[("N", str(i)) for i in range(600)]]), "limit is 512"),
        (lambda: EntityRecognizer().fit(sentences("a/NOUN")), "use PosTagger"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    ("cls", "name", "least"),
    [(PosTagger, "zh_gsd_v1_{}.conllu.gz", 0.9), (EntityRecognizer, "zh_resume_{}.bmes.gz", 0.887)],
)
@both_trainings
def test_real_corpora_are_tagged_well(series, cls, name, least, training):
    train, test = (read_tagged(series / name.format(part)) for part in ("train", "test"))
    scores = cls(training, n_jobs=2).fit(train).evaluate(test)
    assert getattr(scores, "f1", scores) >= least


def test_a_real_corpus_is_segmented_well(series):
    train, test = (
        read_tagged(series / f"zh_gsd_v1_{part}.conllu.gz") for part in ("train", "test")
    )
    assert Segmenter().evaluate(test).f1 >= 0.795
    assert Segmenter().fit(train).evaluate(test).f1 >= 0.94
