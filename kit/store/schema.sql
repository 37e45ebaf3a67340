-- Times are ISO 8601 in UTC, so they sort as text.

CREATE TABLE teams (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    key TEXT NOT NULL UNIQUE,  -- the name without case or spacing
    created_at TEXT NOT NULL
);

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY,
    sha256 TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL CHECK (role IN ('team', 'organizer', 'rater')),
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    team_id INTEGER REFERENCES teams,
    created_at TEXT NOT NULL,
    revoked_at TEXT
);

-- Source texts as they were when a run came or a track was published.
CREATE TABLE sources (
    hash TEXT PRIMARY KEY,
    segments TEXT NOT NULL  -- JSON
);

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    team_id INTEGER NOT NULL REFERENCES teams,
    track TEXT NOT NULL,
    phase TEXT NOT NULL CHECK (phase IN ('dev', 'test')),
    file_name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    received_at TEXT NOT NULL,
    description TEXT NOT NULL,
    constrained INTEGER NOT NULL,
    baseline INTEGER NOT NULL,
    doubts TEXT NOT NULL,  -- JSON: the checks that the team overruled
    chosen INTEGER NOT NULL DEFAULT 0,  -- 1: picked as primary; -1: entered as contrastive
    withdrawn_at TEXT,
    source_hash TEXT NOT NULL REFERENCES sources,  -- the text that the run translates
    basis TEXT NOT NULL,  -- hash of everything that its scores depend on
    set_aside TEXT  -- why the run does not fit a changed test set
);
CREATE INDEX runs_by_entry ON runs (track, phase, team_id);

CREATE TABLE files (
    run_id INTEGER PRIMARY KEY REFERENCES runs,
    content BLOB NOT NULL,  -- as received
    segments TEXT NOT NULL  -- JSON, in test order
);

CREATE TABLE scores (
    run_id INTEGER NOT NULL REFERENCES runs,
    metric TEXT NOT NULL,
    signature TEXT NOT NULL,
    score REAL NOT NULL,
    partial_score REAL NOT NULL,  -- on the seeded part of the test set
    PRIMARY KEY (run_id, metric)
) WITHOUT ROWID;

CREATE TABLE statistics (
    run_id INTEGER NOT NULL REFERENCES runs,
    metric TEXT NOT NULL,
    array BLOB NOT NULL,  -- [segments, k] as a zlib-compressed .npy
    PRIMARY KEY (run_id, metric)
);

-- A publication holds for one test set, so a track that is added or replaced later starts hidden.
CREATE TABLE publications (
    track TEXT NOT NULL,
    source_hash TEXT NOT NULL REFERENCES sources,
    subject TEXT NOT NULL CHECK (subject IN ('scores', 'references')),
    published_at TEXT NOT NULL,
    PRIMARY KEY (track, source_hash, subject)
);
