"""HTML fragments and charts that the pages, the site and the report share."""
