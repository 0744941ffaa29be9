"""Makes the finding of a check, and words the question that a failed one becomes."""

from pip_assets.ingest.questions.question_file import Question
from pip_assets.model.findings import Finding, Severity

_NEW_FILE = "Please send a corrected file."

# By code: what we ask, with {} for the column or table, and the answer that we suggest.
_QUESTIONS = {
    "too_few_rows": ("Is the file complete?", f"It was cut short. {_NEW_FILE}"),
    "column_absent": ("Where is the column {}?", f"It was left out or renamed. {_NEW_FILE}"),
    "key_missing": ("Why do some rows have no identifier?", f"The identifiers were lost. {_NEW_FILE}"),
    "duplicate_key": (
        "Why do some rows share an identifier?",
        "They were entered twice. Please correct the file, or name a further column of the key.",
    ),
    "duplicate_rows": ("Are the identical rows different households?", "Yes; keep them all."),
    "orphans": (
        "Why do rows of {} belong to no row of the main file?",
        "Their interview is not in the sample; leave them out.",
    ),
    "unmatched": (
        "Why does {} lack some rows of the main file?",
        "That part was not collected; keep the rows.",
    ),
    "roster_differs": (
        "Which is right, the household's size or its roster?",
        "The size; the roster follows another definition of a member.",
    ),
    "missing_amounts": (
        "Why is {} missing in some rows?",
        "Those households did not respond; leave them out.",
    ),
    "missing_values": (
        "Why is {} missing in some rows?",
        "It was not asked or not answered; leave it missing.",
    ),
    "out_of_bounds": (
        "What do the impossible values of {} mean?",
        "They are errors or codes for missing; treat them as missing.",
    ),
    "household_unknown": ("Why have some persons no household?", f"The identifiers were lost. {_NEW_FILE}"),
    "unusable_deflator": ("Why have some rows no price index in {}?", f"It was left out. {_NEW_FILE}"),
    "scale_unknown": (
        "Why is the size or the members' ages unknown for some households?",
        "They were not answered; leave those households out.",
    ),
    "labels_overruled": ("Are the value labels of {} right?", "Yes; we will correct our dataset file."),
    "stacked_twice": ("Why do two files hold the same records?", f"One was sent twice. {_NEW_FILE}"),
    "negative_age": ("What does an age of -1 mean?", "The child was born after the income period."),
    "undeclared_bound": (
        "What are the lowest and highest values that {} can possibly take?",
        "The lowest is 0. For the highest, please give what is possible rather than what was seen.",
    ),
    "pattern": ("Why does {} not follow its pattern in some rows?", f"They were mistyped. {_NEW_FILE}"),
    "wrong_type": ("Why does {} hold values of another type?", f"They were mistyped. {_NEW_FILE}"),
    "unmapped_values": ("What do the other codes of {} mean?", "They mean unknown; treat them as missing."),
    "values_dropped": ("Were the impossible values of {} errors?", "Yes; they stay deleted."),
    "rows_passed_over": (
        "Are the rows that we passed over really not records?",
        "Yes; they are titles, notes or totals.",
    ),
    "filter_value_absent": ("Which codes does {} have?", "We will correct our dataset file."),
    "no_weight": ("Is the sample self-weighting?", "Yes; every person counts once."),
    "rule_without_column": ("Where is the column {}?", f"It was left out or renamed. {_NEW_FILE}"),
    "answer_disagrees": ("Which is right for {}?", "The answer; we will correct our dataset file."),
}
_OTHERWISE = ("Can you help us to read the delivery?", f"The file is not as described. {_NEW_FILE}")


def check_result(
    code: str, key: str, description: str, count: int, message: str, severity: Severity = "error"
) -> Finding:
    """A finding about `count` faults, or a success when there are none."""
    return Finding(severity if count else "success", code, message if count else "", description, count, key)


def topic(finding: Finding) -> str:
    return f"finding {finding.code} {finding.key or ''}"


def question_for(finding: Finding) -> Question:
    label, suggestion = _QUESTIONS.get(finding.code, _OTHERWISE)
    priority = "blocker" if finding.severity == "error" else "normal"
    return Question(topic(finding), label.format(finding.key), finding.message, suggestion, priority)
