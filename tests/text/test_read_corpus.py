import csv
import gzip
import io
import json

import pytest

from latens.text import read_corpus, scan_corpus

TEXTS = ['Rain, wind; and "snow" all day', "", "Two lines\nof text in the café", "NA"]
LABELS = ["a", "b", "a", "c"]
COUNTS = [[2, 0, 1], [0, 0, 0], [0, 3, 0]]
COUNT_FILES = {
    "c.ldac": "2 0:2 2:1\n0\n1 1:3\n",
    "docword.c.txt": "3\n3\n3\n1 1 2\n1 3 1\n3 2 3\n",
    "c.mtx": "%%MatrixMarket matrix coordinate real general\n%\n3 3 3\n1 1 2\n1 3 1\n3 2 3\n",
}


@pytest.fixture
def write(tmp_path):
    def write(name, content, encoding="utf-8"):
        content = content if isinstance(content, bytes) else content.encode(encoding)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return path

    return write


def table(names=("label", "text"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([names, *zip(LABELS, TEXTS, strict=True)])
    return out.getvalue()


RECORDS = [
    {"text": text or None, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", table()),
        ("T.CSV.gz", table(quoting=csv.QUOTE_ALL, lineterminator="\r")),
        ("t.csv", table(delimiter=";")),
        ("t.csv", table(names=(" Label", "TEXT "))),
        ("t.csv", table(names=("label", "answer"))),
        ("t.csv", "Survey of May,\n,\n\n" + table() + ",\n  \n\n"),
        ("t.csv", table().replace("a,", "a ,")),
        ("t.tsv", table(delimiter=";")),
        ("t.csv", "sep=;\n" + table(delimiter=";")),
        ("t.tsv", table(delimiter="\t")),
        ("t.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("t.txt.gz", "\r\n".join(map(json.dumps, RECORDS))),
        ("t.json", json.dumps(RECORDS, indent=2)),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_tables_as_people_save_them(write, name, content, encoding):
    corpus = read_corpus(write(name, content, encoding))
    assert (corpus.texts, corpus.labels, corpus.ids) == (TEXTS, LABELS, ["0", "1", "2", "3"])


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_chinese_encodings(write, encoding):
    lines = ["今天北京的天气很好，我们去公园散步。", "股票市场昨天大幅上涨，投资者都很高兴。"]
    assert read_corpus(write("t.txt", "\n".join(lines), encoding)).texts == lines


def test_the_encoding_is_judged_on_the_whole_file(write):
    assert read_corpus(write("t.txt", "plain words\n" * 50_000 + "naïve")).texts[-1] == "naïve"


def test_lines_keep_their_numbers(write):
    assert read_corpus(write("t.txt", "one\r\n\ntwo\u2028too\n\n \n")).texts == [
        "one",
        "",
        "two\u2028too",
    ]


def test_columns_can_be_named_or_numbered(write):
    path = write("t.csv", "key,title,summary\n007,Some words here,More words there\n")
    corpus = read_corpus(path, text_column="Summary", label_column=1, id_column="key")
    assert (corpus.texts, corpus.labels, corpus.ids) == (
        ["More words there"],
        ["Some words here"],
        ["007"],
    )


def test_a_file_without_a_header(write):
    path = write("t.tsv", "spam\tWin a big prize today\nham\tSee you at the station\n")
    with pytest.raises(ValueError, match="header=False"):
        read_corpus(path)
    assert len(read_corpus(path, header=False)) == 2


def test_stray_quotes_in_tsv_do_not_join_rows(write):
    path = write("t.tsv", 'id\ttext\n1\t"Open quote\n2\tcloses here"\n')
    assert read_corpus(path).texts == ['"Open quote', 'closes here"']


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        (
            "t.csv",
            "id,review,\n1,Great product,x\n2,Broke in a day,y",
            ["Great product", "Broke in a day"],
        ),
        ("t.csv", ",,review\n1,2,Great product\n1,3,Broke", ["Great product", "Broke"]),
        ("t.csv", "headline\nRain | BBC\nLate goal | Sport", ["Rain | BBC", "Late goal | Sport"]),
        ("t.csv", "May survey\nstars,review\n5,Great product", ["Great product"]),
        ("t.csv", "id,评论内容\n1,很好用", ["很好用"]),
        (
            "t.csv",
            "id,kind,review\n1,text,A great product for the price",
            ["A great product for the price"],
        ),
        ("t.tsv", 'id\ttext\tlabel\n1\t"Hi\tx\n2\tshort\n3\t5"\ty', ['"Hi', "short", '5"']),
        ("t.tsv", 'text\n"Hi" he said "bye"\nnext', ['"Hi" he said "bye"', "next"]),
        ("t.jsonl", '["rain", "wind"]\n["goal"]', [["rain", "wind"], ["goal"]]),
        ("t.jsonl", '{"text": "alone"}', ["alone"]),
    ],
)
def test_no_row_is_lost_to_a_wrong_guess(write, name, content, texts):
    assert read_corpus(write(name, content)).texts == texts


def test_naming_the_column_finds_the_header_below_any_title(write):
    path = write("t.csv", "Exported by,Ann\nkey,text\n7,Rain and wind all day")
    with pytest.raises(ValueError, match="below a title"):
        read_corpus(path)
    assert read_corpus(path, text_column="text", id_column="key").ids == ["7"]


@pytest.mark.parametrize("header", ["ID,Review", "ID,Review (English)"])
@pytest.mark.parametrize(
    "title", ["Reviews", "Reviews,", ",Reviews", "客户评价表", "Exported,2024-01-01"]
)
def test_a_title_of_any_shape_is_passed_over(write, title, header):
    corpus = read_corpus(
        write("t.csv", f"{title}\n{header}\na1,Rain and wind all day\na2,A late goal")
    )
    assert (corpus.ids, corpus.texts) == (["a1", "a2"], ["Rain and wind all day", "A late goal"])


def test_a_cell_that_could_be_a_header_does_not_hide_those_above_it(write):
    path = write("t.csv", "event\nimage\ntext\nvideo")
    with pytest.raises(ValueError, match="--text-column"):
        read_corpus(path)
    assert read_corpus(path, text_column=0).texts == ["image", "text", "video"]


@pytest.mark.parametrize("codes", [["id", "en"], ["en", "id"]])
def test_a_row_that_begins_with_id_is_not_taken_for_the_header(write, codes):
    path = write("t.csv", "code,language\n" + "".join(f"{code},Indonesian\n" for code in codes))
    assert read_corpus(path, text_column=0).texts == codes


def test_one_accent_in_a_long_file_is_read_as_cp1252(tmp_path):
    for word in "café", "it’s", "Straße", "naïve":
        texts = [f"{number} ok" for number in range(2000)] + [word]
        (tmp_path / "a.txt").write_text("\n".join(texts), "cp1252")
        assert read_corpus(tmp_path / "a.txt").texts == texts


@pytest.mark.parametrize(("header", "encoding"), [("日期,温度", "gb18030"), ("日期,溫度", "big5")])
def test_one_line_of_chinese_in_a_long_file_is_read(tmp_path, header, encoding):
    texts = [header, *(f"{number % 2},0.{number}" for number in range(2000))]
    (tmp_path / "a.txt").write_text("\n".join(texts), encoding)
    assert read_corpus(tmp_path / "a.txt").texts == texts


def test_what_windows_and_other_programs_leave_in_a_folder_is_passed_over(write, tmp_path):
    for name in "in/sky/a.txt", "in/desktop.ini", "in/sky/~$a.docx":
        write(name, "rain")
    (tmp_path / "in/a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x81")
    with pytest.warns(UserWarning, match="a.png"):
        corpus = read_corpus(tmp_path / "in", encoding="cp1252")
    assert (corpus.ids, corpus.labels) == (["sky/a.txt"], ["sky"])


def test_the_parts_of_a_table_are_each_read_once(write, tmp_path):
    parts = {
        "a/1.csv": "text\nrain",
        "a/2.csv": "text\n",
        "b/3.jsonl": "",
        "b/4.jsonl": '"goal"\n"match"',
    }
    for name, content in (parts | {"_SUCCESS": ""}).items():
        write(f"in/{name}", content)
    for path in "in", "in/**":
        assert read_corpus(tmp_path / path).texts == ["rain", "goal", "match"]


def test_a_nul_in_matrix_market_is_refused(write):
    path = write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 4 1\n1 1 2\0\n")
    with pytest.raises(ValueError, match="NUL"):
        read_corpus(path, encoding="utf-8")


def test_links_to_folders_are_followed_but_not_in_circles(write, tmp_path):
    write("in/a.txt", "one")
    write("out/b.txt", "two")
    (tmp_path / "in/more").symlink_to(tmp_path / "out")
    (tmp_path / "out/back").symlink_to(tmp_path / "in")
    assert read_corpus(tmp_path / "in").ids == ["a.txt", "more/b.txt"]


def test_a_long_document_in_csv(write):
    assert read_corpus(write("t.csv", "text\n" + "word " * 100_000)).texts == ["word " * 100_000]


def test_json_may_hold_tokens(write):
    assert read_corpus(write("t.jsonl", '{"text": ["New York"]}\n{}')).texts == [["New York"], []]


def test_a_folder(write, tmp_path):
    write("sport/b.txt.gz", "goal")
    write("food/a.txt", "crème brûlée à la française", "cp1252")
    write("food/empty", "")
    write(".git/config", "hidden")
    write("food/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    with pytest.warns(UserWarning, match="food/photo.png"):
        corpus = read_corpus(tmp_path)
    assert corpus.texts == ["crème brûlée à la française", "", "goal"]
    assert corpus.ids == ["food/a.txt", "food/empty", "sport/b.txt.gz"]
    assert corpus.labels == ["food", "food", "sport"]


@pytest.mark.parametrize("name", COUNT_FILES)
def test_counts(write, name):
    renamed = read_corpus(write("other.dat", COUNT_FILES[name].replace("\n", "\r\n")))
    assert (renamed.counts.toarray().tolist(), renamed.vocabulary) == (COUNTS, None)
    write("vocab.c.txt.gz", "rain\nwind\nsnow\n\n")
    corpus = read_corpus(write(name + ".gz", COUNT_FILES[name]))
    assert (corpus.counts.toarray().tolist(), corpus.texts) == (COUNTS, None)
    assert corpus.vocabulary == ["rain", "wind", "snow"]
    with pytest.raises(ValueError, match="has 2 words"):
        read_corpus(write(name, COUNT_FILES[name]), vocabulary=write("short", "rain\nwind"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", " \n", "is empty"),
        ("t.xlsx", b"PK\x03\x04\0\0\0\0", "not an Excel workbook"),
        ("t.zip", b"PK\x03\x04\0\0\0\0", "not a text file"),
        ("t.txt", gzip.compress(b"some text")[:-5], "damaged gzip"),
        ("t.jsonl", '{"text": "a"}\n{"text": ', "line 2, column"),
        ("t.jsonl", '{"text": "a"}\n3', "record 2"),
        ("t.jsonl", '{"n": 3}\n{"n": 4}', "none of its columns"),
        ("t.json", '{"text": ["rain and wind", "a goal"]}', "single object"),
        ("t.json", '{"a.txt": "rain and wind", "b.txt": "a"}', "single object"),
        ("t.tsv", "ham\tOk\nspam\tWin a big prize today\nham\tSee you there", "header=False"),
        ("t.csv", "review\nGood, thanks\nBroke in a day, sad", "line 2 has 2 cells"),
        ("t.csv", "document,abstract\na.pdf,Rain and wind all day long", "'document', 'abstract'"),
        ("t.csv", "text\n", "no documents"),
        ("t.csv", "title,summary\nSome words,More words", "'title', 'summary'.*--text-column"),
        ("t.csv", "id,text\n1,a\n2,b, and c", "line 3 has 3 cells"),
        ("t.csv", 'id,text\n1,"open\n2,b', "line 2 has a stray or unclosed quote"),
        ("c.ldac", "1 0:1\n2 0:1", "line 2"),
        ("c.ldac", "1 0:-1", "negative"),
        ("c.ldac", "1 99999999999:1", "limit"),
        ("docword.c.txt", "3\n3\n2\n1 1 2\n", "cut short"),
        ("docword.c.txt", "3\n3\n1\n1 4 2\n", "word outside"),
        ("docword.c.txt", "99999999999\n3\n1\n1 1 2\n", "limit"),
        ("c.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 99999999999\n", "declares"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(write, name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_corpus(write(name, content))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_files_past_the_limits_are_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr("latens.text._files.LARGEST_FILE", 5000)
    monkeypatch.setattr("latens.text._files.LONGEST_LINE", 5000)
    (tmp_path / "a.txt").write_bytes(pack(b"rain " * 2000))
    with pytest.raises(ValueError, match="more than 5,000 bytes"):
        read_corpus(tmp_path / "a.txt")
    with pytest.raises(ValueError, match="a line of more than 5,000"):
        list(scan_corpus(tmp_path / "a.txt").parts(1000))
