"""Sets our figures beside a table from PIP's own tools, and says whether they agree."""
