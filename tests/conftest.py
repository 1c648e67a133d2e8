import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import latens
from latens.cli import run

# The fixtures used with Hypothesis only set the environment, so examples can share them.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("LATENS_DATA", Path(__file__).parents[2] / "shared" / "data"))


def _real_data(folder):
    if not (DATA / folder).is_dir():
        pytest.skip(f"needs real data: set LATENS_DATA to the folder that holds {folder}/")
    return DATA / folder


@pytest.fixture(scope="session")
def corpora():
    return _real_data("topics")


@pytest.fixture(scope="session")
def series():
    return _real_data("sequences")


@pytest.fixture(scope="session")
def distances():
    return _real_data("distances")


@pytest.fixture
def output(capsys):
    """Runs a command, and gives what it printed."""

    def output(command):
        run(command.split())
        return capsys.readouterr().out

    return output


@pytest.fixture(params=["baseline", "neon", "avx2", "avx512"])
def simd_level(request, monkeypatch):
    monkeypatch.setenv("LATENS_SIMD", request.param)
    if latens.simd_level() != request.param:
        pytest.skip(f"this CPU has no {request.param}")
    yield
    monkeypatch.undo()
    latens.simd_level()  # distances keep to the level that was last read


@pytest.fixture
def streaming(monkeypatch):
    """Makes a small corpus count as a large one, in several shards and parts."""
    monkeypatch.setattr("latens.text._batches.MEMORY_DOCUMENTS", 0)
    monkeypatch.setattr("latens.text._batches.BATCH_DOCUMENTS", 16)
    monkeypatch.setattr("latens.text._batches.READ_AT_A_TIME", 7)
    monkeypatch.setattr("latens.text._reading.PART_BYTES", 500)
    monkeypatch.setattr("latens.text._sharded_vocabulary.TERMS_AT_ONCE", 16)


@pytest.fixture
def every_checkpoint(monkeypatch):
    monkeypatch.setattr("latens._checkpoint.Checkpoint.is_due", True)
