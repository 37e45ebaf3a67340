-- Error span annotation: a rater judges a document's segments together, and marks their errors.

-- From 1. The ratings that a rater sees at once share a page.
ALTER TABLE human_ratings ADD COLUMN page INTEGER NOT NULL DEFAULT 0;
UPDATE human_ratings SET page = position;

-- JSON: [start, end, severity] for each error, in code points of the item's translation.
ALTER TABLE human_ratings ADD COLUMN errors TEXT NOT NULL DEFAULT '[]';

-- JSON: each segment's domain, where the score is a mean over domains.
ALTER TABLE human_rounds ADD COLUMN domains TEXT;
