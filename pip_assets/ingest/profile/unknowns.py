"""What a profile cannot tell, as questions for the provider."""

from collections.abc import Iterator, Sequence

from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.profile.placing import Placed, Placing
from pip_assets.ingest.profile.record import Profile, Table
from pip_assets.ingest.questions.raising import Query

MAX_NAMED = 30


def unknowns(profile: Profile, dictionary: Dictionary) -> Iterator[Query]:
    """A topic that the dataset file decides is that file's key, such as `welfare.period`."""
    placing = Placing(profile)
    yield from _about_welfare(placing)
    yield from _about_weights(placing)
    yield from _about_period(profile.tables[0])
    for field, placed in placing.fields.items():
        yield from _about_field(field, placed, dictionary)
    for table in profile.tables:
        yield from _about_table(table, profile.tables[0])
    if unplaced := [
        each for each in placing.unplaced if not each.column.label and each.column.role != "empty"
    ]:
        yield Query(
            "unplaced",
            "What do the columns without a label hold?",
            f"We could not match these to a standard field: {named(unplaced)}. A codebook would answer this.",
            priority="low",
        )


def named(columns: Sequence[Placed]) -> str:
    more = f", and {len(columns) - MAX_NAMED:,} more" if len(columns) > MAX_NAMED else ""
    return ", ".join(each.described for each in columns[:MAX_NAMED]) + more


def _about_welfare(placing: Placing) -> Iterator[Query]:
    placed, candidates = placing.fields.get("welfare"), placing.candidates("welfare")
    subject = placed.described if placed else "the welfare column"
    if not placed:
        seen = f"It could be {named(candidates)}." if candidates else "No column's name or label says."
        label = "Which column holds the income or consumption to measure poverty by?"
        yield Query("welfare.column", label, f"{seen} Answer with its name.", priority="high")
    yield Query(
        "welfare.period",
        f"What period does an amount in {subject} cover?",
        "Answer day, week, month or year. A wrong period would change every figure, so we do not guess it.",
        priority="high",
    )
    yield Query(
        "welfare.per",
        f"Is an amount in {subject} one person's, or the whole household's?",
        "Answer person or household. If it is per adult equivalent, or not in local currency, please say so.",
        priority="high",
    )
    yield Query(
        "framework.welfare_type", f"Is {subject} income or consumption?", "Answer income or consumption."
    )


def _about_weights(placing: Placing) -> Iterator[Query]:
    placed, candidates = placing.fields.get("weight"), placing.candidates("weight")
    if not placed:
        seen = (
            f"It could be {named(candidates)}."
            if candidates
            else "We found none. Is the sample self-weighting?"
        )
        yield Query("weight.column", "Which column holds the sampling weights?", seen, priority="high")
    if candidates:
        total = placed and placed.table.coverage.weight_total
        yield Query(
            "weight.per",
            f"Do the weights{f' in {placed.source}' if placed else ''} add up to people or households?",
            "Answer person or household." + (f" They add up to about {total:,.0f}." if total else ""),
            priority="high",
        )
    if "hsize" not in placing.fields and not placing.has_persons:
        candidates = placing.candidates("hsize")
        seen = (
            f"It could be {named(candidates)}."
            if candidates
            else "We found neither it nor a list of members."
        )
        yield Query("household_size", "Which column holds the household's size?", seen, priority="high")


def _about_period(main: Table) -> Iterator[Query]:
    period = main.coverage.period
    yield Query(
        "framework.period",
        "In which months were the amounts earned or spent?",
        "Prices are matched by that period, which may differ from the year in the survey's name.",
        f"From {period[0]} to {period[1]}, as {main.coverage.period_column} shows." if period else "",
    )


def _about_field(field: str, placed: Placed, dictionary: Dictionary) -> Iterator[Query]:
    column = placed.column
    if dictionary[field].codes and (not column.recode or any(code is None for _, code in column.recode)):
        open_values = ", ".join(str(value) for value, code in column.recode if code is None)
        meanings = ", ".join(label or str(code) for code, label in dictionary[field].codes.items())
        yield Query(
            f"columns.{field}",
            f"What do the codes in {placed.described} mean?",
            f"We need to say which of these each of {open_values or 'them'} is: {meanings}.",
        )
    if column.missing_codes:
        codes = ", ".join(map(str, column.missing_codes))
        yield Query(
            f"missing_codes.{column.name}",
            f"Does {codes} in {placed.described} mean that the value is missing?",
            "Many rows hold it, and it lies far from the other values.",
            "Yes; treat it as missing.",
        )
    if column.not_numbers and dictionary[field].is_numeric:
        yield Query(
            f"words.{column.name}",
            f"What do the words in {placed.described} mean?",
            f"It should hold numbers, and {column.not_numbers:,} of its rows hold something else.",
            "They mark missing values.",
        )


def _about_table(table: Table, main: Table) -> Iterator[Query]:
    own = "" if table is main else f"tables.{table.name}."
    if not table.keys:
        copies = f" {table.duplicate_rows:,} rows are exact copies of others." if table.duplicate_rows else ""
        yield Query(
            f"{own}key" if own else "key_columns",
            f"Which columns identify a row of {table.file}?",
            f"No identifier, or combination of identifiers, is different in every row.{copies}",
            priority="normal" if copies else "low",
        )
    if own and not table.joins:
        yield Query(
            f"{own}joins",
            f"Which columns link {table.file} to {main.file}?",
            "The two files share no identifier that tells the rows of the second apart.",
            priority="high",
        )
    if empty := [column.name for column in table.columns if column.role == "empty" and column.field]:
        yield Query(
            f"{own}empty",
            f"Should {', '.join(empty[:MAX_NAMED])} in {table.file} be empty?",
            "Every value is missing.",
        )
