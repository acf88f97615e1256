-- +goose Up
CREATE TABLE sessions (
    -- seq orders a list, and is its cursor.
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    id       TEXT NOT NULL UNIQUE,
    project  TEXT NOT NULL,
    name     TEXT,
    -- ended_at is in Unix seconds, and NULL while the session lasts.
    ended_at BIGINT,
    -- body is the session as the API shows it, less its addresses.
    body     TEXT NOT NULL
);
CREATE UNIQUE INDEX sessions_live_name ON sessions (project, name) WHERE ended_at IS NULL;
CREATE INDEX sessions_name ON sessions (project, name, seq);
CREATE INDEX sessions_ended ON sessions (ended_at, seq);
CREATE INDEX sessions_project_ended ON sessions (project, ended_at, seq);
CREATE INDEX sessions_project ON sessions (project, seq);

CREATE TABLE labels (
    -- label is key=value.
    label TEXT NOT NULL,
    seq   BIGINT NOT NULL REFERENCES sessions (seq) ON DELETE CASCADE,
    PRIMARY KEY (label, seq)
);
CREATE INDEX labels_session ON labels (seq);
