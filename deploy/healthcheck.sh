#!/bin/sh
# Healthy means that the server answers and that its browsers start. /ready would also fail one that is merely full.
set -eu
# The server records its own scheme and port there. Its certificate is not for that address.
address=$(cat "$TABHUTCH_DATA_DIR/address")
pressure=$(curl --fail --silent --show-error --insecure --noproxy '*' --max-time 8 "$address/pressure")
case $pressure in
*'"reason":"launch"'* | *'"reason":"sandbox"'*)
	echo "$pressure"
	exit 1
	;;
esac
