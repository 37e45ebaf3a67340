-- What a team says of the system behind a run, beside its line of description.

ALTER TABLE runs ADD COLUMN base_model TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN parameters TEXT NOT NULL DEFAULT '';  -- rounded, as in 615M
ALTER TABLE runs ADD COLUMN data_used TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN paper TEXT NOT NULL DEFAULT '';  -- an http or https link
