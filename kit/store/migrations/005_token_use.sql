-- A token that nobody has used can be issued again without locking anyone out.

ALTER TABLE tokens ADD COLUMN used INTEGER NOT NULL DEFAULT 0;
UPDATE tokens SET used = 1 WHERE role != 'team' OR team_id IN (SELECT team_id FROM runs);
