"""The tables of a "What's New" note, which are made to be passed on."""
