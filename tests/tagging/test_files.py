"""Corpus files, and the commands."""

import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from latens.tagging import read_tagged
from latens.text._files import stream_lines

EXPECTED = [[("#", "SYM"), ("1/2", "NUM")], [("do", "AUX"), ("n't", "PART")]]
CONLLU = (
    "# sent_id = 1\n1\t#\t_\tSYM\tX\t_\t0\t_\t_\t_\n2\t1/2\t_\tNUM\tX\t_\t1\t_\t_\t_\n\n"
    "# any remark\n1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n1\tdo\t_\tAUX\tX\t_\t0\t_\t_\t_\n"
    "1.1\tit\t_\tX\tX\t_\t_\t_\t_\t_\n2\tn't\t_\tPART\tY\t_\t1\t_\t_\t_\n"
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, **options):
    Path("corpus").write_text(text, "utf-8")
    return read_tagged("corpus", **options)


@pytest.mark.parametrize(
    "text",
    [
        CONLLU,
        "#\tSYM\n1/2\tNUM\n\t \ndo\tAUX\nn't\tPART",
        "-DOCSTART- -X- O\r\n\r\n# x SYM\r\n1/2 x NUM \r\n\r\n\r\ndo x AUX\r\nn't x PART\r\n",
        "1 # SYM\n2 1/2 NUM\n\n1 do AUX\n2 n't PART\n",
        "\ufeff#/SYM  1/2/NUM\n\ndo/AUX n't/PART\n",
        "[#/SYM 1/2/NUM]/nt\ndo_AUX n't_PART\n",
        "1\t#\tx\t_\t_\tSYM\n2\t1/2\tx\t_\t_\tNUM\n\n1\tdo\tx\t_\t_\tAUX\n2\tn't\tx\t_\t_\tPART",
        "19980101-01-001-001/m [#/SYM 1/2/NUM]nt\ndo/AUX n't/PART\n",
    ],
)
def test_every_format_gives_the_same_sentences(text):
    assert read(text) == EXPECTED


def test_other_columns_and_untagged_words():
    assert read(CONLLU, tag_column="xpos")[1] == [("do", "X"), ("n't", "Y")]
    assert read("我 来到\n他\u3000在\n") == [
        [("我", None), ("来到", None)],
        [("他", None), ("在", None)],
    ]
    assert read("李 B-人名\n明 I-人名\n") == [[("李", "B-人名"), ("明", "I-人名")]]
    assert read("北 B-LOC\n  O\n京 I-LOC\n")[0][1] == (" ", "O")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tX\n" * 9 + "b\n", "line 10 has 1 col"),
        ("a/X " * 9 + "\nb", "line 2 has 'b'"),
        ("\n", "no sent"),
        ("a\t_\n", "tag_column"),
    ],
)
def test_a_faulty_line_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_lines_are_whole_however_the_bytes_arrive():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(5)

    content = "plain\r\n我来到\r\n\r\n北京".encode("gb18030")
    lines = [line for batch in stream_lines(Trickle(content), "x", "gb18030") for line in batch]
    assert lines == ["plain", "我来到", "", "北京"]


def test_a_short_line_of_gbk_is_recognised_and_damaged_utf8_is_refused():
    assert list(stream_lines(io.BytesIO("截至2009".encode("gbk")), "x", None)) == [["截至2009"]]
    damaged = "我爱北京天安门\n".encode() * 50 + b"\xe6\x88\n"
    with pytest.raises(ValueError, match="at byte 1,100"):
        list(stream_lines(io.BytesIO(damaged), "x", None))


def test_segment_reads_standard_input():
    command = [sys.executable, "-m", "latens", "segment"]
    result = subprocess.run(
        command, input="我来到 北京\n\n你好".encode(), capture_output=True, check=True
    )
    assert result.stdout.decode() == "我 来到 北京\n\n你好\n"


def test_segment_and_tag_work_without_a_model(output):
    Path("text.gz").write_bytes(gzip.compress("我来到 北京清华大学\n".encode()))
    Path("words").write_text("北京清华大学 nt\n", "utf-8")
    assert json.loads(output("segment text.gz --json")) == ["我", "来到", " ", "北京", "清华大学"]
    assert output("tag text.gz --user-dictionary words") == "我/r 来到/v 北京清华大学/nt\n"


def test_trained_models_serve_the_other_commands(output):
    Path("corpus").write_text("我/O 来到/O 清华/B-ORG 大学/I-ORG\n他/O 在/O =A1/B-X\n" * 4, "utf-8")
    Path("text").write_text("你好\n我来到清华大学\n", "utf-8")
    assert json.loads(output("train segmenter corpus --save s --test corpus"))["f1"] == 1
    assert json.loads(output("train pos corpus --save p --test corpus")) == {"accuracy": 1}
    assert (
        json.loads(output("train entities corpus --save e --test corpus"))["by_type"]["ORG"]["f1"]
        == 1
    )
    assert output("segment text -m s").endswith("我 来到 清华 大学\n")
    assert output("tag text -m p --segmenter s").endswith("清华/B-ORG 大学/I-ORG\n")
    assert output("entities text -m e --segmenter s").endswith("2,3,7,ORG,清华大学\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train pos text --save m", "without tags"),
        ("train segmenter text --save text", "overwrite"),
        ("segment absent", "No such file"),
        ("segment text --encoding ascii", "not valid ascii at byte 0"),
        ("entities text -m text", "not a latens model"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(output, capsys, command, message):
    Path("text").write_text("我 来到\n", "utf-8")
    with pytest.raises(SystemExit):
        output(command)
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
