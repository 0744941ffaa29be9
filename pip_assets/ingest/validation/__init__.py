"""The fourth step: check a dataset, and turn what is wrong into questions."""
