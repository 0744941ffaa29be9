"""The list of rules. Each looks for one thing, and says nothing once the dataset file has answered it."""

from collections.abc import Callable, Iterable

from pip_assets.ingest.doubts import amounts, codes, design, ids, lines, rows, weights
from pip_assets.ingest.doubts.doubt import Doubt
from pip_assets.ingest.doubts.evidence import Evidence
from pip_assets.ingest.doubts.outcomes import with_outcomes

Rule = Callable[[Evidence], Iterable[Doubt]]

# Rules in one tuple see one fault from different sides, so only the first that finds it speaks.
RULES: tuple[tuple[Rule, ...], ...] = (
    (
        rows.persons_as_households,
        rows.households_as_persons,
        ids.unnamed_draws,
        ids.repeated_households,
        ids.repeated_key,
        ids.merged_households,
        ids.unnamed_households,
        amounts.household_amount_differs,
        amounts.some_members_differ,
    ),
    (ids.recurring_in_files,),
    (amounts.shared_parts,),
    (codes.codes_in_amounts,),
    (codes.labelled_codes_in_fields,),
    (amounts.missing_parts,),
    (amounts.negative_welfare,),
    (amounts.index_of_100,),
    (weights.unnamed_weights, weights.weight_without_zeros, amounts.many_zeros),
    (weights.size_counted_wrongly, weights.weight_grows_with_size),
    (weights.stacked_weights,),
    (lines.units_of_lines,),
    (design.unstated_design,),
)


def find_doubts(evidence: Evidence) -> list[Doubt]:
    found: list[Doubt] = []
    for alternatives in RULES:
        for doubt in next(filter(None, (list(rule(evidence)) for rule in alternatives)), []):
            found.append(with_outcomes(doubt, evidence))
            # Codes are usually missing values. The later rules assume so, to ask now what would follow.
            if doubt.key == "welfare.missing_values" and (assumed := doubt.answers[0].dataset):
                evidence = evidence.under(assumed)
    return found
