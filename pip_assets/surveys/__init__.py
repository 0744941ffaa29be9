"""Which version of each survey is built, what is decided about it, and what the store holds of it."""
