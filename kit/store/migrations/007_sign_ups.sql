-- Teams that register themselves. Addresses are for the organizers only.

ALTER TABLE teams ADD COLUMN email TEXT NOT NULL DEFAULT '';
ALTER TABLE teams ADD COLUMN signed_up INTEGER NOT NULL DEFAULT 0;

-- Until it is approved, a sign-up is no team, so no run can come to belong to it.
CREATE TABLE applications (
    key TEXT PRIMARY KEY,  -- as in `teams`
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    sha256 TEXT NOT NULL UNIQUE,  -- of the token that will work once it is approved
    created_at TEXT NOT NULL
);

CREATE INDEX tokens_by_holder ON tokens (role, key);
