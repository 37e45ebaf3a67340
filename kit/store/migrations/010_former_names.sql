-- An organizer's files and lists still call a renamed team by its old name.

CREATE TABLE former_names (
    key TEXT PRIMARY KEY,  -- as in `teams`
    team_id INTEGER NOT NULL REFERENCES teams ON DELETE CASCADE
);
