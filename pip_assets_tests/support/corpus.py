"""The reference corpus: PIP's survey list, with the published means in expected.csv."""

import subprocess
import sys

# Between them: two welfare measures, income years, urban and rural prices, groups and imputations.
VARIED_COUNTRIES = ("COL", "SVN", "IDN", "CHN", "PHL", "NGA", "HTI")


def make_corpus(shared, root, countries=None):
    """An unbuilt workspace of some countries, or of all."""
    chosen = ["--countries", ",".join(countries)] if countries else []
    script = shared / "tools" / "make_corpus.py"
    subprocess.run([sys.executable, script, root, *chosen], check=True, capture_output=True)
    return root
