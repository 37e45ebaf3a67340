"""Tables written for people: in a terminal, a spreadsheet, Markdown or LaTeX."""
