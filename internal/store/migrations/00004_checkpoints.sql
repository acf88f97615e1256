-- +goose Up
CREATE TABLE checkpoints (
    -- seq orders a list, and is its cursor.
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    -- body is the checkpoint as the API shows it, and sealed its layers and its session's request, encrypted.
    body    TEXT NOT NULL,
    sealed  BLOB NOT NULL
);
CREATE INDEX checkpoints_project ON checkpoints (project, seq);
CREATE INDEX checkpoints_session ON checkpoints (session, seq);
