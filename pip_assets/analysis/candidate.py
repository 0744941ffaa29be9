"""What a what-if tries, and the project that it would make of a workspace."""

from dataclasses import dataclass
from pathlib import Path

from pip_assets.engine.project import Project
from pip_assets.model.decisions import Decision


@dataclass(frozen=True)
class Candidate:
    auxiliary: Path | None = None  # A folder of tables, which replace those of the same name.
    decisions: tuple[Decision, ...] = ()  # Each replaces the one that `decide` would replace.

    def applied_to(self, project: Project) -> Project:
        """The same workspace opened again, with these in place. No file changes."""
        tried = project.with_settings()
        if self.auxiliary:
            tried.auxiliary = tried.read_auxiliary(self.auxiliary)
        kept = (old for old in project.decision_rows if not any(new.replaces(old) for new in self.decisions))
        tried.decision_rows = [*kept, *self.decisions]
        return tried
