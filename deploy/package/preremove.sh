#!/bin/sh
# The user and the data folder stay, since that holds logins.
set -eu
# dpkg says "remove" and rpm says 0, unless this is an upgrade.
case $1 in
remove | 0)
	if [ -d /run/systemd/system ]; then
		systemctl disable --now tabhutch.service tabhutch-memory.service
	fi
	;;
esac
