-- Each score knows what it was computed from, where a run knew it for all its scores at once.

-- Format 1 hashed all of a run's signatures into its basis. Checking such a basis needs them.
CREATE TABLE format_1_bases (
    basis TEXT PRIMARY KEY,
    signatures TEXT NOT NULL  -- JSON, by metric
);
INSERT OR IGNORE INTO format_1_bases
SELECT basis, json_group_object(metric, signature)
FROM runs JOIN scores ON run_id = runs.id GROUP BY runs.id;

CREATE TABLE new_scores (
    run_id INTEGER NOT NULL REFERENCES runs,
    metric TEXT NOT NULL,
    signature TEXT NOT NULL,  -- how it was computed
    basis TEXT NOT NULL,  -- what from, besides the run: a hash of the test set, or a human round
    score REAL NOT NULL,
    partial_score REAL,  -- on the seeded part of the test set
    PRIMARY KEY (run_id, metric)
) WITHOUT ROWID;
INSERT INTO new_scores
SELECT run_id, metric, signature, basis, score, partial_score
FROM scores JOIN runs ON runs.id = run_id;
DROP TABLE scores;
ALTER TABLE new_scores RENAME TO scores;

CREATE TABLE new_runs (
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
    set_aside TEXT  -- why the run does not fit a changed test set
);
INSERT INTO new_runs
SELECT id, team_id, track, phase, file_name, sha256, received_at, description, constrained,
    baseline, doubts, chosen, withdrawn_at, source_hash, set_aside
FROM runs;
DROP TABLE runs;
ALTER TABLE new_runs RENAME TO runs;
CREATE INDEX runs_by_entry ON runs (track, phase, team_id);

-- A closed round's scores go into `scores` too, when they are first asked for. `outcome` then holds
-- their signature and basis.
UPDATE human_rounds SET outcome = NULL;
