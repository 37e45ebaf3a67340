
-- Human evaluation's tables in the task's store.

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
