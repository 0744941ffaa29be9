"""PIP's API on frozen releases. It reads their public part alone."""
