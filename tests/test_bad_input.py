"""Damaged files and scarce memory give errors, and never a crash."""

import contextlib
import gzip
import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import latens
from latens import _model_file
from latens._printing import spreadsheet_cell
from latens.cli._numbers import parse
from latens.hmm import GaussianHMM
from latens.tagging import Segmenter, read_tagged
from latens.text import read_corpus, scan_corpus
from tests.saved.cases import CASES, FOLDER, answer

FILES = {
    "a.csv": 'id,text\n1,"rain, wind"\n2,goal\n',
    "a.tsv": "id\ttext\n1\train\n2\tgoal\n",
    "a.jsonl": '{"text": "rain"}\n{"text": "goal", "id": 2}\n',
    "a.ldac": "2 0:1 1:2\n1 1:3\n",
    "a.dat": "2\n2\n2\n1 1 2\n2 2 1\n",
    "a.mtx": "%%MatrixMarket matrix coordinate real general\n2 4 2\n1 1 2\n2 3 1\n",
    "a.conll": "Rain NOUN\nfalls VERB\n\nGo VERB\n",
}
PIECES = st.sampled_from([*'\0\n\t ",:-9e[{', "", "é", "nan", "9" * 30])
ODD_VALUES = st.sampled_from([None, -1, 0, 2**40, 10**30, 1e999, "", {"list": []}, {"array": "0"}])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", FILES)
@given(st.lists(st.tuples(st.integers(0, 99), PIECES), min_size=1, max_size=3), st.booleans())
def test_a_damaged_file_is_read_or_refused(tmp_path, name, edits, is_gzipped):
    text = list(FILES[name])
    for position, piece in edits:
        text[-1 - position % len(text)] = piece
    content = "".join(text).encode()
    (path := tmp_path / name).write_bytes(gzip.compress(content) if is_gzipped else content)
    for read in (
        lambda: len(read_corpus(path)),
        lambda: sum(map(len, scan_corpus(path).parts(16))),
        lambda: len(read_tagged(path)),
        lambda: len(Segmenter.from_dictionary(path).cut("北京")),
    ):
        with contextlib.suppress(ValueError):
            assert read() > 0


def places(node):
    """Every container in a tree, with each of its keys."""
    items = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node[:3])
        if isinstance(node, list)
        else ()
    )
    return [place for key, child in items for place in [(node, key), *places(child)]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CASES)
@given(st.integers(0, 10**4), ODD_VALUES)
def test_an_altered_model_with_a_good_checksum_works_or_is_refused(tmp_path, name, place, value):
    tree, arrays = _model_file.read(FOLDER / f"format-1/{name}.latens")
    node, key = (found := places(tree))[place % len(found)]
    node[key] = json.loads(json.dumps(value))
    _model_file.write(tmp_path / "model", tree, arrays)
    with contextlib.suppress(TypeError, ValueError):
        assert answer(name, latens.load(tmp_path / "model")) is not None


def test_results_past_the_limit_are_refused_at_once():
    model = GaussianHMM(1).fit([1.0, 2.0, 4.0])
    for call in lambda: model.sample(10**12), lambda: model.forecast([1.0], 10**12):
        with pytest.raises(ValueError, match="the limit is 64"):
            call()


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("a;=1+1;", "a;'=1+1;"),
        (" @x", "' @x"),
        ("-5", "-5"),
        ("张\u3000三\xa0", "张\u3000三\xa0"),
        ("\x1b", "\\x1b"),
    ],
)
def test_a_cell_is_changed_only_where_it_would_act(text, cell):
    assert spreadsheet_cell(text) == cell


def test_a_point_that_may_group_thousands_is_refused():
    with pytest.raises(ValueError, match="decimals or thousands"):
        parse(["1.200", "950", "1.310"], str)
    assert parse(["1.25", "950", "1.315"], str).tolist() == [1.25, 950, 1.315]


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space as Linux does")
def test_a_memory_cap_raises_and_never_aborts():
    # Idle arenas and threads of the BLAS would each hide some room.
    environment = os.environ | {"MALLOC_ARENA_MAX": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "tests.capped"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    outcomes = json.loads(result.stdout)
    assert {name: found for name, found in outcomes.items() if set(found) - {"ok", "raised"}} == {}
    assert all("raised" in found for found in outcomes.values())
