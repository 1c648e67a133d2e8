"""A file that a release saved opens, whole, in every later one."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import latens
from latens._model_file import FORMAT
from latens._persistence import MODULES
from tests.saved.cases import CASES, FOLDER, answer

every_file = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.latens")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)


def leaves(value):
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]


def about(value):
    return pytest.approx(value, rel=1e-4, abs=1e-3) if isinstance(value, float) else value


def test_every_class_has_a_file_of_the_current_format():
    paths = [FOLDER / f"format-{FORMAT}/{name}.latens" for name in CASES]
    assert {type(latens.load(path)).__name__ for path in paths} == set(MODULES)


@every_file
def test_a_saved_model_gives_the_answer_that_it_gave(path, tmp_path):
    expected, model = leaves(json.loads(path.with_suffix(".json").read_text())), latens.load(path)
    model.save(tmp_path / "again")
    for copy in model, latens.load(tmp_path / "again"), pickle.loads(pickle.dumps(model)):
        assert leaves(answer(path.stem, copy)) == list(map(about, expected))


@every_file
def test_threads_can_share_a_model(path):
    expected, model = answer(path.stem, latens.load(path)), latens.load(path)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, [path.stem] * 40, [model] * 40)) == [expected] * 40
