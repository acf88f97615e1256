"""Where the server is."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from urllib.parse import parse_qs, urlsplit

from .errors import UnreachableError


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int | None
    authority: str
    prefix: str
    project: str | None
    token: str = field(repr=False)
    socket: str | None = None


def parse(url: str, token: str, socket: str | None = None) -> Address:
    parts = urlsplit(url.strip())
    scheme = parts.scheme.replace("ws", "http")
    if scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("the server's address must be an http, https, ws or wss URL")
    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    token = query.get("token", token).strip()
    # Otherwise the HTTP library would repeat it in its complaint.
    if not (token.isascii() and token.isprintable()):
        raise ValueError("the token must be printable ASCII")
    return Address(scheme, parts.hostname, parts.port, parts.netloc.rpartition("@")[2], parts.path.rstrip("/"), query.get("project"), token, socket)


def find_local() -> Address:
    """Ask the tabhutch command for this user's running server, or else for the daemon, which it starts."""
    binary = os.environ.get("TABHUTCH_BIN") or "tabhutch"
    try:
        done = subprocess.run([binary, "daemon", "reach", "--json"], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    except OSError as error:
        raise UnreachableError(f"cannot run {binary}: {error.strerror}; set TABHUTCH_URL to a server, or TABHUTCH_BIN to the tabhutch binary") from None
    try:
        found = json.loads(done.stdout)
        return parse(found["url"], found["token"], found.get("socket"))
    except (ValueError, KeyError, TypeError):
        raise UnreachableError(f"{binary} found no server: {done.stderr.strip() or 'it gave no address'}") from None
