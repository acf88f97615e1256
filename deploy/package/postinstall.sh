#!/bin/sh
# An upgrade restarts the server if it runs. A first installation starts nothing.
set -eu
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# A server that cannot start must not leave the package half installed.
	systemctl try-restart tabhutch.service tabhutch-memory.service || true
fi
