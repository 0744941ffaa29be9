"""Judging what was built: explanations, diffs, what-if, gates and waivers."""
