-- +goose Up
-- sealed is a session's secret, its request and its checkpoint, encrypted. It is NULL once the session has ended.
ALTER TABLE sessions ADD COLUMN sealed BLOB;

CREATE TABLE profile_versions (
    project TEXT NOT NULL,
    name    TEXT NOT NULL,
    version BIGINT NOT NULL,
    -- sealed is its checkpoint, encrypted.
    sealed  BLOB NOT NULL,
    PRIMARY KEY (project, name, version)
);

-- A blob that has no row here is collected.
CREATE TABLE blob_refs (
    -- owner is a session's id, or profile/PROJECT/NAME/VERSION.
    owner TEXT NOT NULL,
    blob  TEXT NOT NULL,
    PRIMARY KEY (owner, blob)
);

CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
