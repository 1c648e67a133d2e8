# Every target sets up what it needs in .venv, given Python 3.11 or later and Rust.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench build
.PRECIOUS: .venv/%.installed

demo: build
	$(BIN)/latens demo

test: build .venv/test.installed
	cargo test --release --package latens-core
	$(BIN)/pytest

lint: build .venv/lint.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --workspace --all-targets -- -D warnings

bench: build .venv/bench.installed
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

build: .venv/build.installed
	VIRTUAL_ENV=$(abspath .venv) $(BIN)/maturin develop --release --quiet

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
