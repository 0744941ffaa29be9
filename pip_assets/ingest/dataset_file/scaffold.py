"""`dataset scaffold`: writes a dataset file from the codebook and the answers, with TODOs for the rest."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.config.document import Document, is_todo, parse_yaml, read_document, todo_keys
from pip_assets.config.editing import set_values
from pip_assets.formats.atomic import read_bytes, write_atomically
from pip_assets.ingest.codebook.assignment import FieldAssignment
from pip_assets.ingest.codebook.codebook_file import read_codebook
from pip_assets.ingest.codebook.open_questions import open_questions
from pip_assets.ingest.dataset_file.description import open_dataset_file
from pip_assets.ingest.dataset_file.draft import Draft
from pip_assets.ingest.dataset_file.proposals import stacks
from pip_assets.ingest.dataset_file.trial import doubts_about
from pip_assets.ingest.dictionary import load_dictionary
from pip_assets.ingest.paths import dataset_folder, dataset_path
from pip_assets.ingest.questions.answers import DOUBTED, answered_keys, question_of
from pip_assets.ingest.questions.question_file import raise_questions
from pip_assets.ingest.tracker import record_stage
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id

Outcome = Literal["written", "unchanged", "kept"]  # A file that somebody edited is kept.


class Scaffolding(Struct, frozen=True):
    dataset: str
    file: Path
    outcome: Outcome
    draft: Path  # What scaffolding gives now, to compare an edited file with.
    filled: dict[str, str]  # By key: what was taken from answers.
    todo: list[str]  # The keys that a person has yet to decide.
    unplaced: list[str]
    questions: list[str]  # What the data do not settle, each with its answers.


def _is_open(held: Document, key: str) -> bool:
    value = held.at(*key.split("."))
    return is_todo(value) or (value is None and key in DOUBTED)


def scaffold(root: Path, dataset: str, *, survey_id: str | None) -> Scaffolding:
    if (codebook := read_codebook(root, dataset)) is None:
        raise UsageError(
            f"{dataset} has no codebook. Run `pip-assets dataset explore FILE --name {dataset}`."
        )
    if survey_id is not None and not is_survey_id(survey_id):
        raise UsageError(f"{survey_id} is not a survey id. Write one such as {ID_EXAMPLE}.")
    codebook.dataset, dictionary = dataset, load_dictionary(root)
    stacked = stacks(codebook.tables)
    codebook.tables = [tables[0] for tables in stacked]
    # In the order of their names, so that each file of a table is beside the main file that it belongs to.
    paths = {tables[0].name: sorted(table.path for table in tables) for tables in stacked}
    path, draft_path = dataset_path(root, dataset), dataset_folder(root, dataset) / "scaffold.yml"
    decided = answered_keys(root, dataset, [each.source for each in FieldAssignment(codebook).columns])
    held, old_text = open_dataset_file(root, dataset), read_bytes(path) if path.exists() else None
    if is_survey_id(str(survey_id := survey_id or held.at("survey_id"))):
        decided["survey_id"] = str(survey_id)
    draft = Draft(codebook, paths, dictionary, decided)
    is_ours = old_text is None or (draft_path.exists() and old_text == read_bytes(draft_path))
    doubts = doubts_about(root, dataset, parse_yaml(draft.text())[1] if is_ours else held.values)
    text = draft.text(doubts).encode()
    filled = {key: value for key, value in decided.items() if old_text is None or _is_open(held, key)}
    outcome: Outcome = "kept"
    if is_ours:
        outcome = "unchanged" if old_text == text else "written"
        write_atomically(path, text)
    elif filled:
        set_values(path, {tuple(key.split(".")): value for key, value in filled.items()})
    write_atomically(draft_path, text)
    # A holding was explored without asking anything.
    raise_questions(root, dataset, "explore", open_questions(codebook, dictionary))
    raise_questions(root, dataset, "validate", map(question_of, doubts), close_others=False)
    todo, unplaced = todo_keys(read_document(path).values), [each.source for each in draft.unplaced]
    record_stage(root, dataset, "scaffold", detail=f"{len(unplaced):,} columns not placed")
    filled = {key: value for key, value in filled.items() if not key.startswith("framework.")}
    return Scaffolding(
        dataset, path, outcome, draft_path, filled, todo, unplaced, [each.in_lines() for each in doubts]
    )
