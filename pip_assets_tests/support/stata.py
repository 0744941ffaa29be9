"""A Stata file as one Arrow table, which a test can compare."""

from pip_assets.formats.stata.read import open_stata


def read_stata(*arguments, **options):
    return open_stata(*arguments, **options).to_table()
