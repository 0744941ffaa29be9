"""Bringing in a survey of one's own. Each step is imported when it is taken, as most need pyarrow."""

import os
from typing import TYPE_CHECKING, Any

from pip_assets.config.loading import load_settings
from pip_assets.model.errors import UsageError
from pip_assets.workspace.base import WorkspaceBase

if TYPE_CHECKING:
    from pathlib import Path

    from pip_assets.ingest.codebook.explore import Exploration
    from pip_assets.ingest.dataset_file.scaffold import Scaffolding
    from pip_assets.ingest.questions.pull import Pull
    from pip_assets.ingest.questions.push import Push
    from pip_assets.ingest.status import DatasetStatus
    from pip_assets.ingest.validation.validate import DatasetValidation


class Datasets(WorkspaceBase):
    def explore_dataset(
        self,
        *sources: str | os.PathLike[str],
        name: str | None = None,
        provider: str | None = None,
        holding: bool = False,
        note: str = "",
        **reading: Any,
    ) -> "Exploration":
        """Write a codebook of a delivery's files or URLs, the main one first, and ask what they cannot tell.

        A `holding` is registered and raises no questions. `reading` takes the keys of a dataset file
        that say how to read: `format`, `sheet`, `fwf_widths` and so on.
        """
        from pip_assets.disclosure.deliveries import delivery_policy
        from pip_assets.ingest.codebook.explore import explore

        paths = [os.fspath(source) for source in sources]
        root, policy = self._checked_root(), delivery_policy(self.project().settings.estimates.min_households)
        return explore(
            root,
            paths,
            name=name,
            provider=provider,
            holding=holding,
            note=note,
            reading=reading,
            policy=policy,
        )

    def scaffold_dataset(self, name: str, *, survey_id: str | None = None) -> "Scaffolding":
        """Write datasets/NAME.yml from the codebook. In an edited file, only TODOs are filled in."""
        from pip_assets.ingest.dataset_file.scaffold import scaffold

        return scaffold(self.root, self._dataset(name), survey_id=survey_id)

    def validate_dataset(self, name: str) -> "DatasetValidation":
        """Check the current delivery, and propose a question for each error and warning."""
        from pip_assets.ingest.validation.validate import validate_dataset

        share = load_settings(self.root)[0].validation.max_missing_share
        return validate_dataset(self.root, self._dataset(name), max_missing_share=share)

    def dataset_status(self, name: str | None = None) -> "list[DatasetStatus]":
        """A row for each dataset and holding, or for the one named."""
        from pip_assets.ingest.status import dataset_statuses

        statuses = dataset_statuses(self._checked_root())
        wanted = None if name is None else self._dataset(name)
        return [status for status in statuses if wanted in (None, status.dataset)]

    def questions(self, dataset: str | None = None) -> list[dict[str, str]]:
        """The questions of every dataset, or of the one named, with the most urgent first."""
        from pip_assets.ingest.dataset_file.description import dataset_names
        from pip_assets.ingest.questions.question_file import SHOWN_COLUMNS, by_urgency, read_questions

        names = dataset_names(self._checked_root()) if dataset is None else [self._dataset(dataset)]
        return [
            {"dataset": name, **{column: row[column] for column in SHOWN_COLUMNS}}
            for name in names
            for row in sorted(read_questions(self.root, name), key=by_urgency)
        ]

    def push_questions(self, provider: str | None = None, *, apply: bool = False) -> "Push":
        """What would change in each provider's workbook. `apply` writes it, and drafts the email."""
        from pip_assets.ingest.questions.providers import find_providers
        from pip_assets.ingest.questions.push import push

        return push(self.root, find_providers(self._checked_root(), provider), apply=apply)

    def pull_answers(self, *workbooks: str | os.PathLike[str], apply: bool = False) -> "Pull":
        """The answers and metadata that workbooks would bring back. `apply` keeps them.

        A provider's name stands for the workbook that was pushed for it; by default all of those are read.
        """
        from pip_assets.ingest.questions.providers import returned_workbooks
        from pip_assets.ingest.questions.pull import pull

        paths = returned_workbooks(self._checked_root(), [os.fspath(each) for each in workbooks])
        if not paths:
            raise UsageError("There is no workbook. Name one, or write one with `questions push --apply`.")
        return pull(self.root, paths, apply=apply)

    def _checked_root(self) -> "Path":
        """The workspace's folder. Raises if it is not one, so that no step leaves files elsewhere."""
        load_settings(self.root)
        return self.root

    def _dataset(self, typed: str) -> str:
        from pip_assets.ingest.dataset_file.description import known_dataset

        return known_dataset(self._checked_root(), typed)
