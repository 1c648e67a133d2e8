"""A corpus that is too large for memory gives what a small one would."""

import csv
import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import latens
from latens.distributed import fit
from latens.text import Corpus, Vectorizer, read_corpus, scan_corpus
from latens.text._corpus import concatenate
from tests.examples import THEMES, assert_same_fit, parted, planted, themed_texts

TEXTS = themed_texts()
IDS, LABELS = [f"d{i}" for i in range(60)], [THEMES[i % 3][0] for i in range(60)]
COUNTS = sparse.csr_array(
    planted(n_documents=40, n_words=30)[0].toarray() * (np.arange(40) % 7 < 4)[:, None]
)
WORDS = [f"w{i}" for i in range(30)]

pytestmark = pytest.mark.usefixtures("streaming")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_read_alike(path, size, **options):
    parts, whole = list(scan_corpus(path, **options).parts(size)), read_corpus(path, **options)
    joined = concatenate(parts)
    for name in "texts", "ids", "labels", "vocabulary":
        assert getattr(joined, name) == getattr(whole, name)
    if whole.texts is None:
        assert_array_equal(joined.counts.toarray(), whole.counts.toarray())
    return parts


@given(
    st.lists(st.text('ab é中\n",\t', max_size=30), min_size=12, max_size=40),
    st.sampled_from(["csv", "tsv", "jsonl", "txt"]),
    st.sampled_from(["utf-8", "utf-16", "gb18030"]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(150, 200),
)
def test_a_file_reads_the_same_in_parts(tmp_path, texts, suffix, encoding, newline, size):
    rows, text = [(f"d{i}", f"x{cell}") for i, cell in enumerate(texts)], io.StringIO()
    if suffix in ("csv", "tsv"):
        table = csv.writer(text, "excel" if suffix == "csv" else "excel-tab", lineterminator="\n")
        table.writerows([("id", "text"), *rows])
    elif suffix == "jsonl":
        text.writelines(json.dumps({"id": name, "text": cell}) + "\n" for name, cell in rows)
    else:
        text.writelines([*(cell + "\n" for _, cell in rows), "\n" * 300])
    path = tmp_path / f"corpus.{suffix}.gz"
    path.write_bytes(gzip.compress(text.getvalue().replace("\n", newline).encode(encoding)))
    options = {} if suffix == "txt" else {"text_column": "text"}
    assert_read_alike(path, size, encoding=encoding, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_judged_where_it_first_shows(tmp_path, encoding):
    french = ["L'été dernier, nous étions à la fenêtre près de la forêt."] * 30
    (tmp_path / "a.txt").write_text("\n".join(TEXTS + french), encoding)
    assert concatenate(assert_read_alike("a.txt", 1000)).texts == TEXTS + french


@pytest.mark.parametrize("format", ["uci", "ldac", "mm", "mm by column"])
def test_counts_read_the_same_in_parts(tmp_path, format):
    entries, path = COUNTS.tocoo(), tmp_path / "counts.mtx"
    if format == "uci":
        lines = [*COUNTS.shape, COUNTS.nnz]
        lines += map("{} {} {}".format, entries.row + 1, entries.col + 1, entries.data)
    elif format == "ldac":
        pairs = ([f"{w}:{n}" for w, n in enumerate(row) if n] for row in COUNTS.toarray())
        lines = [" ".join([str(len(row)), *row]) for row in pairs]
    else:
        scipy.io.mmwrite(path, COUNTS if format == "mm" else COUNTS.tocsc())
    if not format.startswith("mm"):
        (path := tmp_path / "counts.dat").write_text("\n".join(map(str, lines)))
    (tmp_path / "vocab.txt").write_text("\n".join(WORDS))
    assert (len(assert_read_alike(path, 200)) > 3) == (format != "mm by column")
    model = latens.TopicModel(3, random_state=0)
    assert_same_fit(clone(model).fit(path), model.fit(Corpus(counts=COUNTS, vocabulary=WORDS)))


def test_an_error_names_its_line_in_the_whole_file(tmp_path):
    (tmp_path / "a.csv").write_text(
        "id,text\n" + '1,"two\nlines"\n' * 200 + '2,"open\n' + "3,x\n" * 300
    )
    with pytest.raises(ValueError, match=r"a\.csv: the row from line 402 "):
        list(scan_corpus("a.csv"))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_features": 5},
        {"min_df": 2, "max_df": 0.6, "ngram_range": (1, 2), "weighting": "tfidf"},
        {"tokenizer": str.split, "stop_words": None},
        {"vocabulary": ["Rain", "wind", "absent"]},
    ],
    ids=str,
)
@given(
    st.lists(
        st.sampled_from([*TEXTS[:9], "", "Rain RAIN der die das und ist 北京大学"]), max_size=50
    )
)
def test_the_vocabulary_is_exact(settings, texts):
    texts = TEXTS[:6] + texts
    sharded, whole = (
        fit(Vectorizer(**settings), parted(texts, 2)),
        Vectorizer(**settings).fit(texts),
    )
    assert list(sharded.vocabulary_) == list(whole.vocabulary_)
    assert sharded.stop_words_ == whole.stop_words_
    assert_array_equal(sharded.idf_, whole.idf_)


def test_the_container_does_not_change_the_model(tmp_path):
    (tmp_path / "table").mkdir()
    (tmp_path / "table/_SUCCESS").touch()
    (tmp_path / "folder").mkdir()
    for number, texts in enumerate(parted(TEXTS, 12)):
        (tmp_path / f"part{number}.txt").write_text("\n".join(texts))
        pl.DataFrame({"n": range(5), "review": texts}).write_parquet(f"table/{number}.parquet")
    for number, text in enumerate(TEXTS):
        (tmp_path / f"folder/{number:02}").write_text(text)
    model = latens.TopicModel(3, random_state=0).fit(TEXTS)
    files = [tmp_path / f"part{number}.txt" for number in range(12)]
    for source in "part*.txt", files, "table", tmp_path / "folder", pl.Series(TEXTS):
        assert_same_fit(model, clone(model).fit(source))
        assert_array_equal(model.transform(source), model.doc_topic_)
    assert_same_fit(model, clone(model).fit(iter(TEXTS)))
    assert [len(part) for part in model.transform_batches(iter(TEXTS))] == [16, 16, 16, 12]
    assert model.transform(iter([])).shape == (0, 3)
    assert_allclose(
        model.perplexity("table"), model.model_.perplexity(model.vectorizer_.transform(TEXTS))
    )
    with pytest.raises(ValueError, match="names of files"):
        model.fit(map(str, files))
    with pytest.raises(TypeError, match=r"texts\[60\] is None"):
        model.fit(iter([*TEXTS, None]))


@pytest.mark.parametrize("kind", ["lda", "plsa", "mixture", "lsa", "auto"])
def test_a_streamed_model_does_all_that_another_does(kind, tmp_path):
    corpus = Corpus(texts=["", *TEXTS[1:]], ids=IDS, labels=LABELS)
    model = latens.TopicModel("auto" if kind == "auto" else 3, model=kind, random_state=0)
    shares = model.fit_transform(corpus)
    assert sorted(map(sorted, model.top_words(6))) == sorted(map(sorted, THEMES))
    assert_allclose(shares, model.transform(corpus), atol=1e-6)
    best = 1 + np.argsort(-shares[1:, 1], stable=True)
    assert [position for position, _ in model.top_documents(1, 99)] == best.tolist()
    assert {position % 3 for position, _ in model.similar("goal match", 20)} == {1}
    assert model.to_frame()["id"].tolist() == IDS
    page = model.report().html
    assert TEXTS[best[0]] in page

    model.save("model")
    loaded = latens.load("model")
    assert loaded.n_documents_ == 60
    assert loaded.report(texts=corpus).html == page
    assert TEXTS[best[0]] not in loaded.report().html
    with pytest.raises(ValueError, match="Call transform"):
        loaded.top_documents(0)


def test_the_commands_stream(tmp_path, output):
    pl.DataFrame({"text": TEXTS[:25]}).write_parquet("a.parquet")
    pl.DataFrame({"text": TEXTS[25:]}).write_csv("b.csv")
    output("topics a.parquet b.csv -k 3 --save model --table shares.csv")
    inferred = output("infer model a.parquet b.csv")
    assert inferred == (tmp_path / "shares.csv").read_text()
    assert [line.split(",")[0] for line in inferred.split()] == ["id", *map(str, range(60))]


def test_long_documents_are_read_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr("latens.text._batches.BATCH_SIZE", 10)
    model, texts = latens.TopicModel(2).fit(TEXTS[:4]), iter(TEXTS)
    next(model.transform_batches(texts))
    assert len(list(texts)) >= 57


def test_damaged_parquet_is_named(tmp_path):
    (tmp_path / "a.parquet").write_text("text\nrain\n")
    with pytest.raises(ValueError, match=r"a\.parquet: it is not a Parquet file"):
        read_corpus("a.parquet")
