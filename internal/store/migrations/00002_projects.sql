-- +goose Up
CREATE TABLE projects (
    name   TEXT PRIMARY KEY,
    limits TEXT NOT NULL
);

CREATE TABLE api_keys (
    id     TEXT PRIMARY KEY,
    -- digest is the key's SHA-256, in hex. The key itself is never stored.
    digest TEXT NOT NULL UNIQUE,
    body   TEXT NOT NULL
);

CREATE TABLE meters (
    project    TEXT NOT NULL,
    -- month is YYYY-MM, in UTC.
    month      TEXT NOT NULL,
    cpu_ms     BIGINT NOT NULL,
    gib_hours  DOUBLE PRECISION NOT NULL,
    bytes_out  BIGINT NOT NULL,
    bytes_in   BIGINT NOT NULL,
    -- bytes_kept is the month's last reading.
    bytes_kept BIGINT NOT NULL,
    PRIMARY KEY (month, project)
);
