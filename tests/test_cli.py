import csv
import io
import json
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

import latens
from latens.cli import run
from tests.examples import THEMES, themed_texts


@pytest.fixture(autouse=True)
def _corpus_in_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.txt").write_text("\n".join(themed_texts()))


def test_the_demo_runs_as_a_program():
    command = [sys.executable, "-m", "latens", "demo"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert [len(line.split()) for line in result.stdout.splitlines()] == [12] * 12
    assert "file" in result.stdout.split()
    assert "documents" in result.stderr


@pytest.mark.parametrize(
    "model",
    [
        "lda",
        "plsa",
        "mixture",
        "lsa",
        "lsa --method als",
        "lda --method variational",
        "lda --method online",
        "lda --seed-words rain,snow --seed-words oven",
    ],
)
def test_topics_prints_the_same_as_text_and_json(output, model):
    command = f"topics texts.txt -k 3 --words 6 --model {model}"
    topics = json.loads(output(f"{command} --json"))["topics"]
    assert {frozenset(topic["words"]) for topic in topics} == set(map(frozenset, THEMES))
    assert [line.split() for line in output(command).splitlines()] == [
        [str(topic["topic"]), f"{topic['share']:.1%}", *topic["words"]] for topic in topics
    ]


def test_the_unigram_is_one_topic(output):
    assert output("topics texts.txt --model unigram").split()[:2] == ["0", "100.0%"]


def test_infer_gives_the_saved_models_shares(output):
    output("topics texts.txt -k 3 --save m.latens")
    expected = latens.load("m.latens").transform(themed_texts())
    header, *rows = csv.reader(io.StringIO(output("infer m.latens texts.txt")))
    assert header == ["id", "topic", "topic_0", "topic_1", "topic_2"]
    assert [row[:2] for row in rows] == [[str(i), str(t)] for i, t in enumerate(expected.argmax(1))]
    assert_allclose([list(map(float, row[2:])) for row in rows], expected, atol=1e-6)
    lines = output("infer m.latens texts.txt --json").splitlines()
    assert_allclose([json.loads(line)["shares"] for line in lines], expected, atol=1e-6)


def test_ids_do_not_become_formulas_or_terminal_commands(output, tmp_path):
    ids = ["=1+1", " @sum", "-5", "a,b", "\x1b[2J"]
    lines = (json.dumps({"id": name, "text": "rain"}) for name in ids)
    (tmp_path / "new.jsonl").write_text("\n".join(lines))
    output("topics texts.txt -k 3 --save m.latens")
    _, *rows = csv.reader(io.StringIO(output("infer m.latens new.jsonl")))
    assert [row[0] for row in rows] == ["'=1+1", "'@sum", "-5", "a,b", r"\x1b[2J"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("topics missing.txt", "missing.txt: No such file"),
        ("topics texts.txt -k 0", "-k"),
        ("topics texts.txt -k many", "many"),
        ("topics texts.txt --model nmf", "nmf"),
        ("topics texts.txt --text-column body", "no columns"),
        ("topics texts.txt --save nowhere/m", "folder that exists"),
        ("topics texts.txt --save texts.txt", "overwrite the corpus"),
        ("infer texts.txt texts.txt", "not a latens model"),
        ("topix", "topix"),
    ],
)
def test_an_error_is_one_line(capsys, command, message):
    with pytest.raises(SystemExit) as exit_info:
        run(command.split())
    out, err = capsys.readouterr()
    assert exit_info.value.code
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
