#!/bin/sh
set -eu
getent passwd tabhutch >/dev/null ||
	useradd --system --user-group --no-create-home --home-dir /var/lib/tabhutch --shell /usr/sbin/nologin tabhutch
