-- A run waits for each slow score that it lacks. This table has what became of the attempts.

CREATE TABLE attempts (
    run_id INTEGER NOT NULL REFERENCES runs,
    metric TEXT NOT NULL,
    basis TEXT NOT NULL,  -- as in `scores`
    progress REAL,  -- from 0 to 1; NULL while nothing works on it
    crashes INTEGER NOT NULL DEFAULT 0,
    failure TEXT,  -- for the organizer alone, as it can quote a reference
    PRIMARY KEY (run_id, metric)
) WITHOUT ROWID;

CREATE INDEX scores_by_metric ON scores (metric, basis, signature);
