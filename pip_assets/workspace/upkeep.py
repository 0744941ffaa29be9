"""Looking after the store."""

from pathlib import Path
from typing import TYPE_CHECKING

from pip_assets.inventories.copies import publish
from pip_assets.inventories.invariants import TableName, check_invariants, table_copies
from pip_assets.model.errors import StoreError
from pip_assets.model.findings import Finding
from pip_assets.store.gc import KEPT_VERSIONS, Garbage, collect_garbage
from pip_assets.store.probe import ProbeResult, probe
from pip_assets.store.writer import writing
from pip_assets.surveys.verify import Verification, verify
from pip_assets.workspace.base import WorkspaceBase

if TYPE_CHECKING:
    import pyarrow as pa


class Upkeep(WorkspaceBase):
    def verify_store(self, *, readers: bool = False) -> Verification:
        """Check every hash. With `readers`, also read each survey file with both Stata readers."""
        return verify(self.project(), readers=readers)

    def check_inventories(self) -> list[Finding]:
        """A finding for each check of the store's Parquet inventories. Its `key` is the table."""
        return check_invariants(self.project())

    def repair_inventories(self, *, wait_seconds: float = 0) -> "dict[TableName, pa.Table]":
        """Write again any Parquet inventory that is missing, altered or behind, and return them all."""
        project = self.project()
        project.require_release()
        settings = project.settings
        with writing(project.store, "the inventories", settings.lease_seconds, wait_seconds) as writer:
            for problem in publish(writer, settings.inventory, settings.release_name).problems.values():
                raise StoreError(problem.message, problem.error_type)
        return {name: copy.build(writer.state) for name, copy in table_copies(project).items()}

    def collect_garbage(self, *, apply: bool = False, keep: int = KEPT_VERSIONS) -> Garbage:
        """List the files that nothing needs, beyond the last `keep` versions. `apply` deletes them."""
        project = self.project()
        return collect_garbage(
            project.store, apply=apply, keep=keep, lease_seconds=project.settings.lease_seconds
        )

    def forget_store(self, *, releases: bool = False) -> Path:
        """Let a store that was removed on purpose start afresh; with `releases`, the folder of releases."""
        project = self.project()
        known = project.known_releases if releases else project.known_store
        known.forget()
        return known.path

    def probe_store(self) -> ProbeResult:
        """Test that the store's file system renames and creates files as our safety requires."""
        return probe(self.project().store)
