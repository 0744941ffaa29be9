"""Words the questions for a provider about what a codebook cannot tell."""

from collections.abc import Iterator, Sequence

from pip_assets.ingest.codebook.assignment import CodebookColumn, FieldAssignment
from pip_assets.ingest.codebook.codebook_file import Codebook, Table
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.questions.question_file import Question
from pip_assets.model.wording import some_of

MAX_NAMED = 30


def open_questions(codebook: Codebook, dictionary: Dictionary) -> Iterator[Question]:
    """Where the dataset file has a key for the answer, the topic is that key: `welfare.period`."""
    assignment = FieldAssignment(codebook)
    yield from _about_welfare(assignment)
    yield from _about_weights(assignment)
    yield from _about_period(codebook.tables[0])
    for field, assigned in assignment.fields.items():
        yield from _about_field(field, assigned, dictionary)
    for each in assignment.of_head:
        yield from _about_missing_codes(each)
    for table in codebook.tables:
        yield from _about_table(table, codebook.tables[0])
    unknown = [each for each in assignment.unplaced if each not in assignment.of_head]
    if unplaced := [c for c in unknown if not c.column.label and c.column.role != "empty"]:
        names = _listed(unplaced)
        yield Question(
            "unplaced",
            "What do the columns without a label hold?",
            f"We could not match these to a standard field: {names}. A codebook would answer this.",
            priority="low",
        )


def _listed(columns: Sequence[CodebookColumn]) -> str:
    return some_of((each.described for each in columns), MAX_NAMED)


def _which_column(assignment: FieldAssignment, field: str, if_none: str) -> str:
    return f"It could be {_listed(candidates)}." if (candidates := assignment.candidates(field)) else if_none


def _about_welfare(assignment: FieldAssignment) -> Iterator[Question]:
    assigned = assignment.fields.get("welfare")
    subject = assigned.described if assigned else "the welfare column"
    if not assigned:
        seen = _which_column(assignment, "welfare", "No column's name or label says.")
        label = "Which column holds the income or consumption to measure poverty by?"
        yield Question("welfare.column", label, f"{seen} Answer with its name.", priority="high")
    yield Question(
        "welfare.period",
        f"What period does an amount in {subject} cover?",
        "Answer day, week, month or year. A wrong period would change every figure, so we do not guess it.",
        priority="high",
    )
    yield Question(
        "welfare.per",
        f"Is an amount in {subject} one person's, or the whole household's?",
        "Answer person or household. If it is per adult equivalent, or not in local currency, please say so.",
        priority="high",
    )
    yield Question(
        "framework.welfare_type", f"Is {subject} income or consumption?", "Answer income or consumption."
    )


def _about_weights(assignment: FieldAssignment) -> Iterator[Question]:
    assigned, candidates = assignment.fields.get("weight"), assignment.candidates("weight")
    if not assigned:
        seen = _which_column(assignment, "weight", "We found none. Is the sample self-weighting?")
        yield Question("weight.column", "Which column holds the sampling weights?", seen, priority="high")
    if candidates:
        total = assigned and assigned.table.coverage.weight_total
        yield Question(
            "weight.per",
            f"Do the weights{f' in {assigned.source}' if assigned else ''} add up to people or households?",
            "Answer person or household." + (f" They add up to about {total:,.0f}." if total else ""),
            priority="high",
        )
    if "hsize" not in assignment.fields and not assignment.has_persons:
        seen = _which_column(assignment, "hsize", "We found neither it nor a list of members.")
        yield Question("household_size", "Which column holds the household's size?", seen, priority="high")


def _about_period(main: Table) -> Iterator[Question]:
    period = main.coverage.period
    yield Question(
        "framework.period",
        "In which months were the amounts earned or spent?",
        "Prices are matched by that period, which may differ from the year in the survey's name.",
        f"From {period[0]} to {period[1]}, as {main.coverage.period_column} shows." if period else "",
    )


def _about_field(field: str, assigned: CodebookColumn, dictionary: Dictionary) -> Iterator[Question]:
    column = assigned.column
    if dictionary[field].codes and (not column.recode or any(code is None for _, code in column.recode)):
        open_values = ", ".join(str(value) for value, code in column.recode if code is None)
        meanings = ", ".join(label or str(code) for code, label in dictionary[field].codes.items())
        yield Question(
            f"columns.{field}",
            f"What do the codes in {assigned.described} mean?",
            f"We need to say which of these each of {open_values or 'them'} is: {meanings}.",
        )
    yield from _about_missing_codes(assigned)
    if column.not_numbers and dictionary[field].is_numeric:
        yield Question(
            f"words.{column.name}",
            f"What do the words in {assigned.described} mean?",
            f"It should hold numbers, and {column.not_numbers:,} of its rows hold something else.",
            "They mark missing values.",
        )


def _about_missing_codes(assigned: CodebookColumn) -> Iterator[Question]:
    column = assigned.column
    if column.missing_codes:
        codes = ", ".join(map(str, column.missing_codes))
        yield Question(
            f"missing_codes.{column.name}",
            f"Does {codes} in {assigned.described} mean that the value is missing?",
            "Many rows hold it, and it lies far from the other values.",
            "Yes; treat it as missing.",
        )


def _about_table(table: Table, main: Table) -> Iterator[Question]:
    own = "" if table is main else f"tables.{table.name}."
    if not table.keys:
        copies = f" {table.duplicate_rows:,} rows are exact copies of others." if table.duplicate_rows else ""
        yield Question(
            f"{own}key" if own else "key_columns",
            f"Which columns identify a row of {table.file}?",
            f"No identifier, or combination of identifiers, is different in every row.{copies}",
            priority="normal" if copies else "low",
        )
    if own and not table.joins:
        yield Question(
            f"{own}joins",
            f"Which columns link {table.file} to {main.file}?",
            "The two files share no identifier that tells the rows of the second apart.",
            priority="high",
        )
    if empty := [column.name for column in table.columns if column.role == "empty" and column.field]:
        yield Question(
            f"{own}empty",
            f"Should {some_of(empty, MAX_NAMED)} in {table.file} be empty?",
            "Every value is missing.",
        )
