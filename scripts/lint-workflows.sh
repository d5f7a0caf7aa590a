#!/usr/bin/env bash
# Checks this repository's workflows and the examples with actionlint, installing it if it is not on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! command -v actionlint > /dev/null; then
  command -v micromamba > /dev/null || { echo "Install actionlint, or micromamba to fetch it." >&2; exit 1; }
  micromamba create -y -q -p "$scratch/tools" -c conda-forge actionlint
  PATH="$scratch/tools/bin:$PATH"
fi

actionlint .github/workflows/*.yml

# actionlint checks an Action's inputs and outputs only if it is local, so the examples are pointed at a copy.
git init -q "$scratch/examples"
mkdir -p "$scratch/examples/.github/workflows" "$scratch/examples/gate"
cp -R action.yml action "$scratch/examples/gate"
for example in docs/examples/*.yml; do
  sed 's#OWNER/paidan@main#./gate#' "$example" > "$scratch/examples/.github/workflows/${example##*/}"
done
(cd "$scratch/examples" && actionlint)
echo "The workflows pass actionlint."
