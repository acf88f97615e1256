#!/bin/sh
# Makes sure of Node 24 or later: the system's, or else one in the folder given.
set -eu
if node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)' 2>/dev/null; then
	mkdir -p "$1"
elif command -v micromamba >/dev/null; then
	echo "Installing Node 24 from conda-forge into $1" >&2
	micromamba create --quiet --yes --prefix "$1" --channel conda-forge nodejs=24
else
	echo "The tests need Node 24 or later. Install it, or install micromamba, which then fetches it." >&2
	exit 1
fi
