"""The line-up and the totals of a snapshot: at any line, explained, and compared with another's."""
