"""A dataset's YAML file: drafting it, checking it, and reading its description."""
