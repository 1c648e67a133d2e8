import signal
import subprocess
import sys
import time

import pytest
from sklearn.base import clone

import latens
from latens._shards._scratch import Scratch
from latens.cli import run
from latens.distributed import fit
from latens.topics import LDA
from tests.examples import (
    CrashError,
    after_checkpoints,
    assert_same_fit,
    parted,
    planted,
    themed_texts,
)

pytestmark = pytest.mark.usefixtures("every_checkpoint")
TEXTS, SHARDS = themed_texts(), parted(planted()[0], 3)
STEPS = {"max_iter": 9, "tol": 0, "n_init": 3}


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("crash", [1, 13])
@pytest.mark.parametrize(
    ("model", "method"),
    [("plsa", None), ("mixture", None), *(("lda", m) for m in ("cvb0", "variational", "online"))],
)
def test_a_fit_resumes_to_the_same_bits(request, tmp_path, model, method, crash, is_streamed):
    if is_streamed:
        request.getfixturevalue("streaming")
    settings = STEPS | ({"method": method} if method else {})
    plain = latens.TopicModel(4, model=model, model_params=settings, random_state=0).fit(TEXTS)
    with after_checkpoints(crash), pytest.raises(CrashError):
        clone(plain).fit(TEXTS, checkpoint_dir=tmp_path)
    remaining = []
    with after_checkpoints(27 - crash, lambda: remaining.append("all")):
        resumed = clone(plain).set_params(n_jobs=1).fit(TEXTS, checkpoint_dir=tmp_path)
    assert remaining
    assert_same_fit(plain, resumed)


def test_a_finished_fit_is_not_done_again_even_without_a_seed(tmp_path, monkeypatch):
    first = latens.TopicModel(model_params=STEPS).fit(TEXTS, checkpoint_dir=tmp_path)
    monkeypatch.delattr("latens._checkpoint.Checkpoint.save")
    assert_same_fit(first, clone(first).fit(TEXTS, checkpoint_dir=tmp_path))


def test_another_fits_checkpoint_is_left_alone(tmp_path):
    model = latens.TopicModel(3, random_state=0).fit(TEXTS, checkpoint_dir=tmp_path)
    saved = (tmp_path / "checkpoint.npz").read_bytes()
    for change, texts in ({"n_topics": 4}, TEXTS), ({"random_state": 1}, TEXTS), ({}, TEXTS[::-1]):
        with pytest.raises(ValueError, match="belongs to another fit"):
            clone(model).set_params(**change).fit(texts, checkpoint_dir=tmp_path)
    assert (tmp_path / "checkpoint.npz").read_bytes() == saved


def test_a_damaged_checkpoint_is_refused(tmp_path):
    model = fit(LDA(3, random_state=0, **STEPS), SHARDS, checkpoint_dir=tmp_path)
    saved = (tmp_path / "checkpoint.npz").read_bytes()
    at = saved.index(b"table-2.npy") + 300
    for content in b"", saved[:-9], saved[:at] + b"????" + saved[at + 4 :]:
        (tmp_path / "checkpoint.npz").write_bytes(content)
        with pytest.raises(ValueError, match="is damaged"):
            fit(model, SHARDS, checkpoint_dir=tmp_path)


def test_lsa_has_no_checkpoints(tmp_path):
    with pytest.raises(ValueError, match="Checkpoints are for"):
        latens.TopicModel(2, model="lsa").fit(TEXTS, checkpoint_dir=tmp_path)


@pytest.mark.parametrize("fault", ["full disk", "damaged shard"])
def test_the_last_checkpoint_outlives_a_fault(tmp_path, monkeypatch, fault):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def strike():
        if fault == "full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        else:
            patch.setattr(Scratch, "_write", lambda *_: None)

    plain = fit(LDA(3, random_state=0, **STEPS), SHARDS)
    try:
        with (
            monkeypatch.context() as patch,
            after_checkpoints(4, strike),
            pytest.raises(OSError, match=r"more room|is damaged"),
        ):
            fit(clone(plain), SHARDS, checkpoint_dir=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in tmp_path.iterdir()] == ["checkpoint.npz"]
    assert_same_fit(plain, fit(clone(plain), SHARDS, checkpoint_dir=tmp_path))


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_command_goes_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.txt").write_text("\n".join(themed_texts(5000)))
    command = "topics texts.txt -k 200 --model plsa --save {}"
    arguments = [*command.format("resumed").split(), "--checkpoint-dir", "state"]
    with subprocess.Popen([sys.executable, "-m", "latens", *arguments]) as process:
        while process.poll() is None and not (tmp_path / "state/checkpoint.npz").exists():
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    monkeypatch.undo()
    monkeypatch.chdir(tmp_path)
    run(arguments)
    run(command.format("plain").split())
    assert_same_fit(latens.load("plain"), latens.load("resumed"))
