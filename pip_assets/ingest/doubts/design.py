"""What standard errors depend on, and the dataset file does not say."""

from collections.abc import Iterator

from pip_assets.estimates.design_columns import stated_in
from pip_assets.estimates.stated_design import STATEMENT
from pip_assets.ingest.doubts.doubt import Answer, Doubt
from pip_assets.ingest.doubts.evidence import Evidence


def unstated_design(evidence: Evidence) -> Iterator[Doubt]:
    """Harmonising has found these, and keeps them with the records so that `--se` can stop."""
    for each in stated_in(evidence.columns.get(STATEMENT)).questions():
        answers = [Answer(f"{each.key}: {value}", meaning) for value, meaning in each.answers.items()]
        yield Doubt(each.key.replace(".", "_"), each.key, each.seen, each.question, answers, stops=False)
