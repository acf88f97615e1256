#!/bin/sh
# Usage: dist.sh VERSION ARCH... Fills dist/ with a binary, a deb and an rpm for each, completions and checksums.
set -eu
export VERSION="$1" CGO_ENABLED=0
shift
umask 022
rm -rf dist
mkdir -p dist/completions

# The same flags as below, so that this shares their compiled packages.
GOOS='' GOARCH='' go build -trimpath -o dist/host ./cmd/tabhutch
for shell in bash zsh fish; do
	dist/host completion "$shell" >"dist/completions/tabhutch.$shell"
done
rm dist/host

for ARCH in "$@"; do
	export ARCH BINARY="dist/tabhutch-linux-$ARCH"
	GOOS=linux GOARCH=$ARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o "$BINARY" ./cmd/tabhutch
	for format in deb rpm; do
		nfpm package --config deploy/package/nfpm.yml --packager "$format" --target dist
	done
done

cd dist
sha256sum tabhutch* completions/* >SHA256SUMS
