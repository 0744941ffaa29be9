"""The checks that a release must pass, and the waivers that can lift them."""
