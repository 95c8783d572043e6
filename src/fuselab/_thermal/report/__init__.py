"""An inspection's report: one page that needs no other file, and a table of its shots."""
