"""One report, written as a table, JSON, YAML, CSV or Markdown."""
