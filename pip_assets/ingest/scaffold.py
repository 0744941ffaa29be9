"""The second step: write the dataset file from the profile and the answers so far."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from pip_assets.config.document import read_document
from pip_assets.formats.atomic import write_atomically
from pip_assets.ingest.decisions import answered_keys
from pip_assets.ingest.dictionary import load_dictionary
from pip_assets.ingest.draft import Draft
from pip_assets.ingest.places import dataset_folder, dataset_path
from pip_assets.ingest.profile.placing import Placing
from pip_assets.ingest.profile.record import read_profile
from pip_assets.ingest.profile.unknowns import unknowns
from pip_assets.ingest.questions.raising import raise_questions
from pip_assets.ingest.tracker import record_stage
from pip_assets.ingest.yaml_text import is_todo, set_values, todo_keys, value_at
from pip_assets.model.errors import UsageError
from pip_assets.model.ids import ID_EXAMPLE, is_survey_id


class Scaffolding(Struct, frozen=True):
    dataset: str
    file: Path
    outcome: Literal["written", "unchanged", "kept"]  # A file that somebody edited is kept.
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
    decided = answered_keys(root, dataset, [each.source for each in Placing(profile).columns])
    held = read_document(path).values if path.exists() else None
    earlier_id = value_at(held, ("survey_id",))
    if survey_id := survey_id or (earlier_id if is_survey_id(str(earlier_id)) else None):
        decided["survey_id"] = survey_id
    draft = Draft(profile, dictionary, decided)
    text = draft.text().encode()
    outcome: Literal["written", "unchanged", "kept"] = "written"
    filled = {
        key: value
        for key, value in decided.items()
        if held is None or is_todo(value_at(held, tuple(key.split("."))))
    }
    if held is None or (draft_path.exists() and path.read_bytes() == draft_path.read_bytes()):
        outcome = "unchanged" if held is not None and path.read_bytes() == text else "written"
        write_atomically(path, text)
    else:
        outcome = "kept"
        if filled:
            set_values(path, {tuple(key.split(".")): value for key, value in filled.items()})
    write_atomically(draft_path, text)
    # A holding was explored without asking anything.
    raise_questions(root, dataset, "explore", unknowns(profile, dictionary))
    todo = todo_keys(read_document(path).values)
    record_stage(root, dataset, "scaffold", detail=f"{len(draft.unplaced):,} columns not placed")
    filled = {key: value for key, value in filled.items() if not key.startswith("framework.")}
    return Scaffolding(
        dataset, path, outcome, draft_path, filled, todo, [each.source for each in draft.unplaced]
    )
