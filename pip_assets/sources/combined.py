"""Lets two sources act as one."""

from collections.abc import Callable, Mapping

from pip_assets.model.catalog import Catalog, CatalogEntry, Sink, Source
from pip_assets.model.errors import SurveyError


class CombinedSource:
    """`is_extra` tells the entries of `extra` from those of `main`. Where both list a survey, `extra` wins.

    Besides its own entries on record, `extra` is given those that `main` lists now, so it can report a clash.
    """

    def __init__(self, main: Source, extra: Source, is_extra: Callable[[CatalogEntry], bool]) -> None:
        self._main, self._extra, self._is_extra = main, extra, is_extra

    def discover(self, known: Mapping[str, CatalogEntry], *, rehash: bool = False) -> Catalog:
        of_extra = {survey_id: entry for survey_id, entry in known.items() if self._is_extra(entry)}
        main = self._main.discover(
            {s: entry for s, entry in known.items() if s not in of_extra}, rehash=rehash
        )
        extra = self._extra.discover(of_extra | main.entries, rehash=rehash)
        return Catalog(
            main.entries | extra.entries,
            main.waiting | extra.waiting,
            main.findings + extra.findings,
            sizes={s: size for s, size in main.sizes.items() if s not in extra.entries},
        )

    def delivers(self, module: str) -> bool:
        return self._main.delivers(module) or self._extra.delivers(module)

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        return (self._extra if self._is_extra(entry) else self._main).fetch(entry, sink)

    def stop(self) -> None:
        self._main.stop()
        self._extra.stop()


class RecordedSource:
    """Stands in for a source that is not to be contacted: it lists what is on record, and fetches nothing."""

    def discover(self, known: Mapping[str, CatalogEntry], *, rehash: bool = False) -> Catalog:
        return Catalog(dict(known))

    def delivers(self, module: str) -> bool:
        return True

    def fetch(self, entry: CatalogEntry, sink: Sink) -> CatalogEntry:
        raise SurveyError(f"{entry.file_name} was not fetched. `pip-assets run` does that.", "stopped")

    def stop(self) -> None:
        """Nothing is ever under way."""
