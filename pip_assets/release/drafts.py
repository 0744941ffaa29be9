"""Writes a folder atomically: it is filled under a temporary name, and then renamed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pip_assets.formats.atomic import AtomicFile, discard_folder, make_folder, rename
from pip_assets.formats.file_errors import why
from pip_assets.formats.leftovers import draft_in, noted, remove_abandoned
from pip_assets.formats.local_file import Bytes, LocalFile
from pip_assets.formats.permissions import limit_access, make_private
from pip_assets.model.errors import StoreError
from pip_assets.release.frozen.manifest import File, ReleaseError
from pip_assets.store.storage import Storage


class DraftFolder:
    """A folder being filled, with the hash of each file. Several threads may write at once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[str, File] = {}

    def write(
        self,
        name: str,
        data: Bytes | LocalFile,
        rows: int | None = None,
        pip_id: str | None = None,
        originals: Sequence[Path] = (),
    ) -> None:
        """A file of records is no more readable than its `originals`."""
        path, file = self.root / name, data if isinstance(data, LocalFile) else LocalFile.of([data])
        make_folder(path.parent)
        with AtomicFile(path.parent) as new:
            limit_access(new.path, originals)
            new.file.writelines(file.chunks())
            new.commit(path)
        self.files[name] = File(file.sha256(), len(file), rows, pip_id)


@contextmanager
def drafting(target: Path) -> Iterator[DraftFolder]:
    """The folder becomes `target` when the block ends well, unless something has that name by then."""
    try:
        with _private_folder(target.parent) as root:
            yield (draft := DraftFolder(root))
            for folder in {parent for name in draft.files for parent in Path(name).parents}:
                Storage(root).sync_folder(str(folder))
            # Of two writers only one succeeds, since no system renames over a folder that holds files.
            rename(root, target, overwrite=False)
        with suppress(StoreError):  # The folder is in place, so this is no failure to write it.
            Storage(target.parent).sync_folder("")
    except OSError as error:
        if target.exists():
            raise ReleaseError(f"{target} exists already, and is never replaced.", "name_taken") from None
        raise ReleaseError(
            f"{target} cannot be written ({why(error)}), and nothing of it was kept. "
            "Check the disk's space and permissions, then try again.",
            "storage",
        ) from error


@contextmanager
def _private_folder(parent: Path) -> Iterator[Path]:
    """A folder with the usual permissions of `parent`, inside one that only this user can open."""
    make_folder(parent)
    remove_abandoned(parent)
    with noted(cover := draft_in(parent, digits=5)):  # Short, as the longest paths are in it.
        try:
            make_folder(cover / "r")
            make_private(cover)
            yield cover / "r"
        finally:
            discard_folder(cover)
