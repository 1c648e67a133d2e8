import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import latens
from latens.cli import run
from latens.hmm import GaussianHMM

LEVELS = [1.25, 1.5, 0.75, 1.0, 1009.5, 1010.25, 1010.0, 1.5, 1.0]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def output(capsys):
    def output(command, **files):
        for name, text in files.items():
            Path(name.replace("_", ".")).write_text(text)
        run(["hmm", *command.split()])
        return capsys.readouterr().out

    return output


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_fit_decode_and_score_agree_with_the_library(output):
    text = "day,level\n" + "".join(f"{day},{level}\n" for day, level in enumerate(LEVELS))
    summary = json.loads(output("fit x.csv --save m --json", x_csv=text))
    model = GaussianHMM(2, random_state=0).fit(LEVELS)
    assert summary["columns"] == ["level"]
    assert_allclose(summary["means"], model.means_)
    steps = table(output("decode m x.csv --posteriors"))
    assert [int(row["state"]) for row in steps] == model.predict(LEVELS).tolist()
    assert_allclose(
        [float(row["state_1"]) for row in steps], model.predict_proba(LEVELS)[:, 1], 0, 1e-6
    )
    runs = table(output("decode m x.csv --segments"))
    assert [(row["start"], row["end"]) for row in runs] == [("0", "4"), ("4", "7"), ("7", "9")]
    assert json.loads(output("score m x.csv --json"))["log_likelihood"] == model.score(LEVELS)


@pytest.mark.parametrize(
    "model",
    [
        "gaussian --covariance full",
        "mixture --mix 2",
        "poisson",
        "multinomial",
        "categorical --column a",
    ],
)
def test_every_family_prints_its_states(output, model):
    counts = np.random.default_rng(0).poisson(np.repeat([[2, 9], [9, 2]], 30, axis=0))
    text = "a,b\n" + "".join(f"{a},{b}\n" for a, b in counts)
    assert "State 1: " in output(f"fit x.csv --save m --model {model}", x_csv=text)
    states = [row["state"] for row in table(output("decode m x.csv"))]
    assert len(set(states[:25])) == len(set(states[35:])) == 1 < len(set(states))


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("x_csv", "t;level\n1;1,5\n2;\n3;1.009,25\n", ""),
        ("x_csv", 't,level\n1,1.5\n2,NA\n3,"1,009.25"\n', ""),
        ("x_csv", "Readings of May\n\nt,level\n1,1.5\n,\n3,1009.25\n,\n,\n", ""),
        ("x_csv", "sep=;\nwhen;level\n1.5.2024;1,5\n2.5.2024;\n3.5.2024;1\xa0009,25\n", ""),
        ("x_csv", 'level\n1.5\n""\n1009.25\n\n', ""),
        ("x_csv", "1.5\nnan\n1009.25\n", "--no-header"),
        ("x_tsv", "t\tlevel\n1\t1.5\n\t\n3\t1009.25\n", ""),
        ("x_txt", "1.5\nNA\n1009.25\n", ""),
    ],
)
def test_numbers_and_gaps_are_read_as_people_save_them(output, name, text, options):
    model = GaussianHMM(2, random_state=0).fit(LEVELS)
    model.save("m")
    [row] = table(output(f"score m {name.replace('_', '.')} {options}", **{name: text}))
    assert float(row["log_likelihood"]) == model.score([1.5, np.nan, 1009.25])


def test_mingled_sequences_are_sorted_out_and_printed_in_the_order_of_the_file(output):
    text = "who,did,mood\n=a,eat,0\nb,nap,1\n=a,nap,1\nb,eat,\n=a,eat,0\n"
    output("fit x.csv --sequence-column who --state-column mood --save m", x_csv=text)
    rows = [tuple(row.values()) for row in table(output("decode m x.csv"))]
    assert rows == [
        ("'=a", "0", "0"),
        ("b", "0", "1"),
        ("'=a", "1", "1"),
        ("b", "1", "0"),
        ("'=a", "2", "0"),
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [("a b a\nb b\n", ""), ("a\nb\na\n\nb\nb\n", ""), ("aba\n\nbb", "--format characters")],
)
def test_tokens_come_by_the_line_or_between_blank_lines(output, text, options):
    summary = json.loads(output(f"fit x.txt -k 1 --save m --json {options}", x_txt=text))
    assert (summary["symbols"], summary["emissionprob"]) == (["a", "b"], [[0.4, 0.6]])
    assert [row["steps"] for row in table(output(f"score m x.txt {options}"))] == ["3", "2"]


def test_numbered_symbols_mean_the_same_in_python(output):
    output("fit x.txt -k 1 --save m", x_txt="2 2 2 10 0")
    assert_allclose(latens.load("m").score([2]), np.log(3 / 5))


def test_fasta_ignores_case_and_takes_open_bases_as_missing(output):
    output("fit x.fa -k 1 --save m", x_fa=">one first\nACgt\nNNaa\n\n>two\nAR\n")
    assert_allclose(latens.load("m").emissionprob_, [np.array([4, 1, 1, 1]) / 7])
    rows = table(output("score m x.fa"))
    assert [(row["sequence"], row["steps"]) for row in rows] == [("one", "8"), ("two", "2")]


@pytest.mark.parametrize(
    ("command", "files", "message"),
    [
        ("fit x.csv", {"x_csv": "v\n1\n2\noops\n3\n"}, "line 4, column 'v', has 'oops'"),
        ("fit x.csv", {"x_csv": "1.5\n2\n3\n"}, "--no-header"),
        ("fit x.csv", {"x_csv": "v\n1\n\n3\n"}, "line 3 is blank"),
        ("fit x.csv", {"x_csv": 'v\n"1,234"\n"2,500"\n'}, "decimals or thousands"),
        ("fit x.csv", {"x_csv": "id,v\n1,5\n1,2\n2,3\n"}, "--column"),
        ("fit x.csv", {"x_csv": "t,v\n1,5\n2,2\nTotal,7\n"}, "line 4 is a summary"),
        ("fit x.csv", {"x_csv": "a,b\n1.5,5%\n2.5,2%\n"}, "--column"),
        ("fit x.csv --column w", {"x_csv": "v\n1\n"}, "'w' is not among"),
        ("fit x.csv --model poisson", {"x_csv": "v\n1\n-2\n"}, "-2.0 at step 1"),
        ("fit x.csv --save x.csv", {"x_csv": "v\n1\n"}, "overwrite"),
        ("fit x.csv", {"x_csv": "\n"}, "no data"),
        ("fit x.txt", {"x_txt": "ACGT\nTTGA\n"}, "--format characters"),
        ("fit x.txt", {"x_txt": "1,2\n3,4\n"}, "--format csv"),
        ("fit x.txt --covariance full", {"x_txt": "a a"}, "--covariance needs"),
        ("fit x.fa", {"x_fa": ">a\n>b\nAC\n"}, "'a' has no sequence"),
        ("fit x.fa", {"x_fa": "ACGT\n"}, "FASTA header"),
        ("score m x.txt", {"x_txt": "a b\nb z\n"}, "line 2 has 'z'"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(output, capsys, command, files, message):
    latens.hmm.CategoricalHMM().fit("ab").save("m")
    with pytest.raises(SystemExit):
        output(command, **files)
    assert message in capsys.readouterr().err.splitlines()[-1]
