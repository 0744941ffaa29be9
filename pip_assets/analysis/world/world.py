"""A snapshot's line-up and totals, as they were built or at other lines."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from pip_assets.lineup.means import NO_ACCOUNTS
from pip_assets.lineup.results import CountryLineup, LinedUp, Total, WorldTotals
from pip_assets.lineup.totals import NOT_WHOLE, totals
from pip_assets.model.findings import Finding

if TYPE_CHECKING:
    import pyarrow as pa

    from pip_assets.lineup.poverty import Distributions


class World:
    """The line-up of every country, and the totals.

    `read` gives a country's table of distributions, and `code` is the version of the line-up's rules.
    """

    def __init__(
        self,
        stored: WorldTotals,
        countries: dict[str, CountryLineup],
        read: "Callable[[str], pa.Table]",
        code: str,
        findings: Iterable[Finding] = (),
    ) -> None:
        self.stored, self.terms, self.countries = stored, stored.terms, countries
        self.economies = {economy.code: economy for economy in stored.economies}
        self.read, self.code, self.findings = read, code, list(findings)

    @property
    def region_column(self) -> str:
        """The column of country_list that the regions are from."""
        return self.stored.economies[0].region_column

    def distributions(self, code: str) -> "Distributions":
        """A country's survey distributions. Raises `SurveyError` if their file is lost."""
        from pip_assets.lineup.distributions import distributions_in

        inputs = self.countries[code].inputs
        return distributions_in(self.read(code), inputs.grouped) if inputs.surveys else {}

    def rows(self, code: str, lines: Sequence[float], years: Sequence[int] | None = None) -> list[LinedUp]:
        """A country's rows at these lines. Its distributions are read only for a line that is not stored."""
        rows = [row for row in self.countries[code].rows if years is None or row.year in years]
        if not rows or tuple(lines) == self.terms.lines:
            return rows
        if set(lines) <= set(self.terms.lines):
            positions = [self.terms.lines.index(line) for line in lines]
            return [replace(row, poverty=tuple(row.poverty[at] for at in positions)) for row in rows]
        from pip_assets.lineup.poverty import at_lines

        return at_lines(rows, self.distributions(code), lines, self.terms.method)

    def findings_in(self, years: Sequence[int] | None) -> list[Finding]:
        """The findings, less those about national accounts or population that other years lack."""

        def has_gap(code: str) -> bool:
            rows = [row for row in self.countries[code].rows if not row.model]
            levels = {row.level for row in rows}
            return not rows or sum(row.year in (years or ()) for row in rows) < len(levels) * len(years or ())

        incomplete_groups = {
            each.group for each in self.stored.rows if not each.is_whole and each.year in (years or ())
        }

        def applies(finding: Finding) -> bool:
            if finding.code == NOT_WHOLE:
                return finding.key in incomplete_groups
            return finding.code != NO_ACCOUNTS or has_gap(str(finding.key))

        return [each for each in self.findings if years is None or applies(each)]

    def all_rows(
        self, lines: Sequence[float], years: Sequence[int] | None = None
    ) -> dict[str, list[LinedUp]]:
        return {code: self.rows(code, lines, years) for code in self.countries}

    def totals(
        self,
        lines: Sequence[float],
        years: Sequence[int] | None = None,
        by: str | None = None,
        rows: dict[str, list[LinedUp]] | None = None,
    ) -> list[Total]:
        """Pass the result of `all_rows` as `rows` to avoid computing it again."""
        if by in (None, self.region_column) and set(lines) <= set(self.terms.lines):
            positions = [self.terms.lines.index(line) for line in lines]
            found = [
                replace(each, poverty=tuple(each.poverty[at] for at in positions if each.poverty))
                for each in self.stored.rows
            ]
        else:
            rows, by = rows or self.all_rows(lines, years), None if by == self.region_column else by
            found = totals(self.stored.economies, rows, self.terms, by)
        return [each for each in found if years is None or each.year in years]
