"""`dataset scaffold`: writes a dataset file from the profile and the answers so far."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.config.document import is_todo, read_document, todo_keys
from pip_assets.config.editing import set_values
from pip_assets.formats.atomic import write_atomically
from pip_assets.ingest.dataset_file.description import open_dataset_file
from pip_assets.ingest.dataset_file.draft import Draft
from pip_assets.ingest.dictionary import load_dictionary
from pip_assets.ingest.paths import dataset_folder, dataset_path
from pip_assets.ingest.profile.assignment import FieldAssignment
from pip_assets.ingest.profile.open_questions import open_questions
from pip_assets.ingest.profile.profile_file import read_profile
from pip_assets.ingest.questions.answers import answered_keys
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


def scaffold(root: Path, dataset: str, *, survey_id: str | None) -> Scaffolding:
    if (profile := read_profile(root, dataset)) is None:
        raise UsageError(f"{dataset} has no profile. Run `pip-assets dataset explore FILE --name {dataset}`.")
    if survey_id is not None and not is_survey_id(survey_id):
        raise UsageError(f"{survey_id} is not a survey id. Write one such as {ID_EXAMPLE}.")
    profile.dataset, dictionary = dataset, load_dictionary(root)
    path, draft_path = dataset_path(root, dataset), dataset_folder(root, dataset) / "scaffold.yml"
    decided = answered_keys(root, dataset, [each.source for each in FieldAssignment(profile).columns])
    held, old_text = open_dataset_file(root, dataset), path.read_bytes() if path.exists() else None
    if is_survey_id(str(survey_id := survey_id or held.at("survey_id"))):
        decided["survey_id"] = str(survey_id)
    draft = Draft(profile, dictionary, decided)
    text = draft.text().encode()
    filled = {
        key: value for key, value in decided.items() if old_text is None or is_todo(held.at(*key.split(".")))
    }
    outcome: Outcome = "kept"
    if old_text is None or (draft_path.exists() and old_text == draft_path.read_bytes()):
        outcome = "unchanged" if old_text == text else "written"
        write_atomically(path, text)
    elif filled:
        set_values(path, {tuple(key.split(".")): value for key, value in filled.items()})
    write_atomically(draft_path, text)
    # A holding was explored without asking anything.
    raise_questions(root, dataset, "explore", open_questions(profile, dictionary))
    todo, unplaced = todo_keys(read_document(path).values), [each.source for each in draft.unplaced]
    record_stage(root, dataset, "scaffold", detail=f"{len(unplaced):,} columns not placed")
    filled = {key: value for key, value in filled.items() if not key.startswith("framework.")}
    return Scaffolding(dataset, path, outcome, draft_path, filled, todo, unplaced)
