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


CREATE TABLE human_rounds (
    id INTEGER PRIMARY KEY,
    track TEXT NOT NULL,
    scale TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'closed', 'discarded')),
    simulated INTEGER NOT NULL,
    seed INTEGER,  -- of a sampled round
    imported_from TEXT,  -- the file's name, for scores that came standardized
    lines TEXT,  -- JSON: each segment's line in the test set, from 0; NULL where that is unknown
    source_hash TEXT NOT NULL,  -- of the test set, as in `sources`
    keep_failed INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,  -- JSON: what the ranking needs, worked out as the round closes
    created_at TEXT NOT NULL
);

-- One translation to judge. Runs that wrote the same text share it.
CREATE TABLE human_items (
    id INTEGER PRIMARY KEY,
    round_id INTEGER NOT NULL REFERENCES human_rounds,
    segment INTEGER NOT NULL,  -- from 0, within the round
    source TEXT NOT NULL,
    translation TEXT NOT NULL,
    run_ids TEXT NOT NULL,  -- JSON; empty for a control
    original_id INTEGER REFERENCES human_items  -- what a control is a degraded copy of
);
CREATE INDEX human_items_by_round ON human_items (round_id);

-- An item in one rater's queue, with the answer once there is one.
CREATE TABLE human_ratings (
    round_id INTEGER NOT NULL REFERENCES human_rounds,
    rater_key TEXT NOT NULL,  -- as in `tokens`, so a new token carries on where the old one stopped
    position INTEGER NOT NULL,  -- from 1
    rater TEXT NOT NULL,
    item_id INTEGER NOT NULL REFERENCES human_items,
    code TEXT UNIQUE,  -- random: all that a rater learns of the item's identity
    answer TEXT,  -- JSON: a number for each of the scale's criteria
    imported_z REAL,
    answered_at TEXT,
    PRIMARY KEY (round_id, rater_key, position)
) WITHOUT ROWID;
