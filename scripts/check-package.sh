#!/usr/bin/env bash
# Installs the package outside the checkout, from `npm pack` and from a git URL, and uses it as a newcomer would.
# The tarball holds the working tree; the git URL gives the last commit.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PAIDAN_DATA="$scratch/data" SHARED_TASKS="$scratch/tasks"

try() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  echo '{ "private": true, "type": "module" }' > package.json
  npm install --engine-strict --prefer-offline --no-audit --no-fund "$2"
  PATH="$PWD/node_modules/.bin:$PATH"

  test "$(paidan --version)" = "$(node -p 'require("./node_modules/paidan/package.json").version')"
  echo /ack | paidan parse --json | grep '"kind":"ack"'
  bifrost --session-id bifrostPackaging --message hello --dry-run | grep hello
  paidan init --app-id 7 | grep '"integration_id": 7'
  test -s node_modules/paidan/app.yml
  test -s node_modules/paidan/schema/paidan.schema.json
  # Both ways install the same files, so the slowest use is made once.
  if [ "$1" = tarball ]; then paidan demo; fi

  cp "$checkout/test/package/consumer.ts" .
  "$checkout/node_modules/.bin/tsc" consumer.ts --strict --skipLibCheck --module nodenext --target es2023 \
    --types node --typeRoots "$checkout/node_modules/@types"
  node consumer.js
}

(cd "$checkout" && npm pack --silent --pack-destination "$scratch" > /dev/null)
# Not in an `if` or before `||`, where bash would ignore a failure inside the function.
try tarball "$scratch"/paidan-*.tgz > "$scratch/tarball.log" 2>&1 &
tarball=$!
try git "git+file://$checkout" > "$scratch/git.log" 2>&1 &
git=$!

status=0
for way in tarball git; do
  if wait "${!way}"; then
    echo "Installed from $way: both commands and the exports work."
  else
    cat "$scratch/$way.log"
    echo "Installed from $way: failed." >&2
    status=1
  fi
done
exit "$status"
