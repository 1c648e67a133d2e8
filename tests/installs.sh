#!/usr/bin/env bash
# Installs each argument into a clean environment outside the checkout, and runs the demo there.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for source in "$@"; do
    "${PYTHON:-python3}" -m venv --clear "$scratch/venv"
    "$scratch/venv/bin/python" -m pip install --quiet --disable-pip-version-check "$source"
    topics=$(cd "$scratch" && venv/bin/latens demo | wc -l)
    [ "$topics" -eq 12 ]
    echo "ok: $source"
done
