-- What decides which of a team's runs is ranked, and who may change that.

ALTER TABLE runs ADD COLUMN resent_at TEXT;  -- when the same file last came again
ALTER TABLE runs ADD COLUMN late INTEGER NOT NULL DEFAULT 0;  -- it came after publishing
-- NULL also for a withdrawal from before this was recorded.
ALTER TABLE runs ADD COLUMN withdrawn_by TEXT CHECK (withdrawn_by IN ('team', 'organizer'));

-- `chosen` is now 2 for a run that was picked as primary, and 1 for one whose file's name says so.
UPDATE runs SET chosen = 2 WHERE chosen = 1 AND file_name NOT LIKE '%primary%';

-- A browser's other tabs keep the cookie of a visit that has ended.
CREATE TABLE sign_outs (visit TEXT PRIMARY KEY) WITHOUT ROWID;
