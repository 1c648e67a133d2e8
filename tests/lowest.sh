#!/usr/bin/env bash
# Runs the tests on a wheel, with the lowest version of every dependency that latens declares.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python="$scratch/venv/bin/python"

"${PYTHON:-python3}" -m venv "$scratch/venv"
"$python" - >"$scratch/lowest.txt" <<'PYTHON'
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirements in project["dependencies"], *project["optional-dependencies"].values():
    print(*(requirement.replace(">=", "==") for requirement in requirements), sep="\n")
PYTHON
"$python" -m pip install --quiet "pip>=25.1"
"$python" -m pip install --quiet "$1" --requirement "$scratch/lowest.txt" --group test
# Old versions warn of what is deprecated in each other.
"$python" -m pytest --quiet -W default::DeprecationWarning tests README.md docs
