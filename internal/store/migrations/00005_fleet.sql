-- +goose Up
-- These find a session that no node has in memory. All are NULL once it has ended.
-- secret_digest is its secret's SHA-256, writes the profile of which it is the writer, and expires_at in Unix milliseconds.
ALTER TABLE sessions ADD COLUMN secret_digest TEXT;
ALTER TABLE sessions ADD COLUMN writes TEXT;
ALTER TABLE sessions ADD COLUMN expires_at BIGINT;
CREATE INDEX sessions_secret ON sessions (secret_digest) WHERE secret_digest IS NOT NULL;
CREATE INDEX sessions_writes ON sessions (writes) WHERE writes IS NOT NULL;
CREATE INDEX sessions_expiry ON sessions (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX blob_refs_blob ON blob_refs (blob);

-- kept has the bytes of each session, profile and checkpoint, and kept_totals their sums.
CREATE TABLE kept (
    project TEXT NOT NULL,
    owner   TEXT NOT NULL,
    bytes   BIGINT NOT NULL,
    PRIMARY KEY (project, owner)
);
CREATE TABLE kept_totals (
    project TEXT PRIMARY KEY,
    bytes   BIGINT NOT NULL
);

-- A node's leases all last until its expires_at, which is in Unix milliseconds by the database's clock.
CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    body       TEXT NOT NULL
);
CREATE TABLE leases (
    -- name is a session's id, profile/PROJECT/NAME, or that of a chore.
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL
);
CREATE INDEX leases_node ON leases (node);
