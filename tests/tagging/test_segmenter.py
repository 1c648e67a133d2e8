import copy
import hashlib
import math
import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import latens
from latens.tagging import Segmenter, cut, tag_text
from latens.text import Vectorizer

CORPUS = ["我 来到 北京 清华 大学", "他 在 北京 大学 读书", "2024年 的 大学 生活"] * 4
ANY_CHARACTER = st.characters(exclude_categories=())
TEXTS = st.lists(
    st.text(ANY_CHARACTER, max_size=4)
    | st.sampled_from([*"北京大学的a1.,%—\u200d\r\n ", "🇨", "\u0301"])
).map("".join)


@pytest.fixture(scope="module")
def trained():
    return Segmenter().fit(CORPUS)


@pytest.fixture(scope="module")
def segmenters(trained):
    with_words = copy.copy(trained)
    for word in "京 a", "1北", "大学的":
        with_words.add_word(word)
    return Segmenter(), trained, with_words


@given(TEXTS)
def test_the_pieces_join_to_the_text_and_spans_index_it(segmenters, text):
    for segmenter in segmenters:
        pieces = segmenter.cut(text)
        assert "".join(pieces) == text
        assert all(pieces)
        assert [text[start:end] for start, end in segmenter.spans(text)] == pieces
        assert [word for word, _ in segmenter.tag_text(text)] == [
            p for p in pieces if not p.isspace()
        ]


@pytest.mark.parametrize(
    "expected",
    [
        "２０２４|年|ｉＰｈｏｎｅ|发布",
        "我|在|café|喝咖啡",
        "我|在|cafe\u0301|喝咖啡",
        "家人|👨‍👩‍👧|点|赞",
        "🇨🇳|🇫🇷|友好",
        "增长|3.5%|，|达到|1,200|元|……",
        "don't| |stop|\r\n|T恤|和|C++",
        "他|来到|了|网易|杭研|大厦",
    ],
)
def test_runs_and_clusters_stay_whole(expected):
    assert cut(expected.replace("|", "")) == expected.split("|")


def test_a_character_beyond_the_basic_plane_stays_whole():
    assert cut("𠮷野家")[0].startswith("𠮷")


@pytest.mark.parametrize("is_trained", [False, True])
def test_user_words_are_kept_whole_but_split_no_run_of_letters(trained, is_trained):
    segmenter = copy.copy(trained) if is_trained else Segmenter()
    for word in "New York", "A/B测试", "ens", "到北":
        segmenter.add_word(word)
    assert "New York" in segmenter.cut("我住在New York市")
    assert "A/B测试" in segmenter.cut("做A/B测试")
    assert "Ａ／Ｂ测试" in segmenter.cut("做Ａ／Ｂ测试")
    assert "license" in segmenter.cut("软件license到期")
    assert "到北" in segmenter.cut("我来到北京")
    assert "到北" not in cut("我来到北京") + trained.cut("我来到北京")


def test_a_longer_word_may_hold_a_user_word_and_a_frequency_competes():
    segmenter = Segmenter()
    segmenter.add_word("大学")
    segmenter.add_word("到北", 1)
    assert segmenter.cut("来到北京清华大学") == ["来到", "北京", "清华大学"]
    segmenter.add_word("清华大学", 0)
    assert segmenter.cut("清华大学") == ["清华", "大学"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_user_dictionary_is_in_jiebas_format(tmp_path, encoding):
    lines = [
        "创新办 3000 i",
        "云计算平台\t5000",
        "",
        "凯特琳娜 nz",
        "Edu Trust认证 2000",
        "New York",
        "很好的朋友们",
    ]
    (tmp_path / "words").write_text("\r\n".join(lines), encoding)
    segmenter = Segmenter()
    segmenter.add_dictionary(tmp_path / "words")
    tagged = dict(segmenter.tag_text("创新办，云计算平台，凯特琳娜，Edu Trust认证，New York"))
    assert list(tagged) == ["创新办", "，", "云计算平台", "凯特琳娜", "Edu Trust认证", "New York"]
    assert (tagged["创新办"], tagged["凯特琳娜"]) == ("i", "nz")


def test_a_dictionary_of_ones_own_replaces_the_built_in_one(tmp_path):
    (tmp_path / "words").write_text("清华 5\n大学 9\n大学生 1\n生活 8\n", "utf-8")
    assert Segmenter.from_dictionary(tmp_path / "words").cut("清华大学生活") == [
        "清华",
        "大学",
        "生活",
    ]


def test_parts_of_speech_come_from_the_dictionary_or_a_guess():
    tags = [tag for _, tag in tag_text("王小沫爱北京 3 OK。")]
    assert tags == ["nr", "v", "ns", "m", "eng", "x"]


def test_training_teaches_the_conventions_of_the_corpus(trained):
    assert trained.cut("我来到清华大学") == ["我", "来到", "清华", "大学"]
    assert trained.cut("1999年的生活")[0] == "1999年"


def test_the_scores_count_words_that_match_at_both_ends():
    # It cuts 我|来到|北京|清华大学: three of its four words are among these five.
    scores = Segmenter().evaluate([["我", "来到", "北京", "清", "华大学"]])
    assert scores == pytest.approx((3 / 4, 3 / 5, 2 / 3, 0))
    assert math.isnan(Segmenter().evaluate(["我 来到"]).unknown_recall)


def test_a_long_line_is_cut_as_its_parts_are(segmenters):
    phrase = "他在北京大学读书我来到北京"
    for segmenter in segmenters:
        assert segmenter.cut(phrase * 3000) == segmenter.cut(phrase) * 3000
    assert cut("a" * 100_000 + "\u0301" * 100_000) == ["a" * 100_000 + "\u0301" * 100_000]


def test_a_batch_is_cut_as_its_texts_are():
    texts = ["我来到北京清华大学" * (i % 40) for i in range(500)]
    assert Segmenter(n_jobs=3).cut_many(iter(texts)) == list(map(cut, texts))


def test_a_segmenter_survives_a_file_and_a_pickle(tmp_path, segmenters):
    text = "我来到北京 a清华大学的2024年"
    for segmenter in segmenters:
        segmenter.save(tmp_path / "model")
        for other in latens.load(tmp_path / "model"), pickle.loads(pickle.dumps(segmenter)):
            assert other.cut(text) == segmenter.cut(text)


def test_the_default_cut_that_saved_models_rely_on_has_not_changed():
    """If this fails, keep the old cut for models whose Vectorizer has the old CHINESE_RULE."""
    text = "".join(chr(0x4E00 + (i * i + 7 * i) % 4999) for i in range(20_000)) + "".join(CORPUS)
    terms = " ".join(Vectorizer(stop_words=None).fit([text]).vocabulary_)
    assert hashlib.sha256(terms.encode()).hexdigest()[:16] == "e527014a4525c8cb"


def test_cutting_loads_no_heavy_library():
    program = "import sys, latens; latens.tagging.cut('北京'); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cut(b"bytes"), "one string"),
        (lambda: Segmenter().cut_many("text"), "list of texts"),
        (lambda: Segmenter().cut_many(["a", None]), r"texts\[1\] is None"),
        (lambda: Segmenter().add_word(""), "from 1 to 256"),
        (lambda: Segmenter().add_word("词", -1), "frequency"),
        (lambda: Segmenter().fit([]), "no words"),
        (lambda: Segmenter().fit(["我来到北京", "他在读书"]), "one word"),
        (lambda: Segmenter().fit([["a", 3]]), r"sentences\[0\]\[1\] is 3"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_new_tag_replaces_one_that_was_given_out(tmp_path):
    segmenter = Segmenter()
    assert segmenter.tag_text("北京 ") == [("北京", "ns")]
    segmenter.add_word("北京", tag="capital")
    assert segmenter.tag_text("北京")[0].tag == "capital"
    (tmp_path / "words").write_text("北京 city", "utf-8")
    segmenter.add_dictionary(tmp_path / "words")
    assert segmenter.tag_text("北京")[0].tag == "city"
