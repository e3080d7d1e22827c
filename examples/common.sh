# shellcheck shell=sh
# Sourced by each run.sh. nub works in place, so the example moves to a fresh folder with a copy of its files.
set -eu
NUB=$(command -v "${NUB:-nub}") || { echo "nub is not on PATH; install it, or set NUB to the binary" >&2; exit 1; }
NUB=$(realpath "$NUB")
copy=$(mktemp -d "${TMPDIR:-/tmp}/nub-example.XXXXXX")
cp "$(dirname "$0")"/* "$copy"
cd "$copy"
echo "working in $copy" >&2
