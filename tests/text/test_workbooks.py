import datetime
import zipfile

import openpyxl
import pytest

from latens.cli import run
from latens.tagging import read_tagged
from latens.text import read_corpus


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def test_rows_keep_their_ids():
    texts = ['"Rain", he said;\tand\nwind', "", "北京, 上海; 广州", "2024-03-01"]
    rows = [[7, texts[0]], [], [8, None], [9.5, texts[2]], [10, datetime.date(2024, 3, 1)]]
    corpus = read_corpus(save("a.xlsx", Data=[["Reviews of March"], [], ["ID", "Text"], *rows]))
    assert (corpus.ids, corpus.texts) == (["7", "8", "9.5", "10"], texts)


def test_one_of_several_sheets_must_be_named():
    save("a.xlsx", Old=[["text"], ["rain, wind"]], New=[["text"], ["goal; match"]])
    with pytest.raises(ValueError, match=r"'Old', 'New'.*a\.xlsx#SHEET"):
        read_corpus("a.xlsx")
    assert read_corpus(["a.xlsx#new", "a.xlsx#Old"]).texts == ["goal; match", "rain, wind"]
    with pytest.raises(SystemExit):
        run(["topics", "a.xlsx#New", "--save", "a.xlsx"])
    assert zipfile.is_zipfile("a.xlsx")


@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("hmm fit {0}", [["value"], *[[0.5], [0.25], [7.5], [7.25]] * 3]),
        (
            "evaluate {0}",
            [["label", "score"], [True, 0.9], [False, 0.4], [True, 0.3], [False, 0.1]],
        ),
        ("match {0} {0} -k 2", [["id", "name"], [1, "Smith, Jon"], [2, "Smith, John"]]),
        ("segment {0}", [['他说"你好"'], ["今天下雨"]]),
    ],
)
def test_every_command_reads_a_sheet(command, rows, tmp_path, output):
    (tmp_path / "a.tsv").write_text(
        "".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8"
    )
    assert output(command.format(save("a.xlsx", Data=rows))) == output(command.format("a.tsv"))


def test_a_blank_row_ends_a_tagged_sentence():
    rows = [['"', "PUNCT"], ["Rain", "NOUN"], [], ["Go", "VERB"]]
    assert read_tagged(save("a.xlsx", Data=rows)) == [
        [('"', "PUNCT"), ("Rain", "NOUN")],
        [("Go", "VERB")],
    ]


def test_a_workbook_among_texts_is_passed_over(tmp_path):
    save("a.xlsx", Data=[["text"], ["goal"]])
    (tmp_path / "b.txt").write_text("rain")
    with pytest.warns(UserWarning, match="a.xlsx"):
        assert read_corpus(tmp_path).texts == ["rain"]


def test_a_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD10000"] = "text", "rain"
    book.save("a.xlsx")
    with pytest.raises(ValueError, match="limit of 100,000,000 cells"):
        read_corpus("a.xlsx")
