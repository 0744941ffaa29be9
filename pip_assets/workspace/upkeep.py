"""Looking after the store."""

from pip_assets.engine.results.verify import Verification, verify
from pip_assets.store.gc import KEPT_VERSIONS, Garbage, collect_garbage
from pip_assets.store.probe import ProbeResult, probe
from pip_assets.workspace.base import WorkspaceBase


class Upkeep(WorkspaceBase):
    def verify_store(self, *, readers: bool = False) -> Verification:
        """Check every hash. With `readers`, also read each survey file with both Stata readers."""
        return verify(self.project(), readers=readers)

    def collect_garbage(self, *, apply: bool = False, keep: int = KEPT_VERSIONS) -> Garbage:
        """List the files that nothing needs, beyond the last `keep` versions. `apply` deletes them."""
        project = self.project()
        return collect_garbage(
            project.store, apply=apply, keep=keep, lease_seconds=project.settings.lease_seconds
        )

    def probe_store(self) -> ProbeResult:
        """Test that the store's file system renames and creates files as our safety requires."""
        return probe(self.project().store)
