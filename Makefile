# Every target sets up what it needs in .venv, given Python 3.11 or later and Rust.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench build wheel check-installs test-lowest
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
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml --allowlist tests/stubtest.txt latens._core
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --workspace --all-targets -- -D warnings

bench: build .venv/bench.installed
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

# Zig links against an old glibc, so that the wheel runs on other Linux machines.
wheel: .venv/wheel.installed
	rm -rf dist
	PATH="$(abspath $(BIN)):$$PATH" maturin build --release --quiet --locked --out dist --zig \
		--compatibility manylinux_2_28 --interpreter $(BIN)/python
	$(BIN)/maturin sdist --out dist

check-installs: wheel
	PYTHON=$(PYTHON) tests/installs.sh dist/*.whl dist/*.tar.gz git+file://$(CURDIR)

test-lowest: wheel
	PYTHON=$(PYTHON) tests/lowest.sh dist/*.whl

build: .venv/build.installed
	VIRTUAL_ENV=$(abspath .venv) $(BIN)/maturin develop --release --quiet

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
