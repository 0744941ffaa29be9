"""What cleaning reports about an output, so that later stages need not open it."""

from msgspec import Struct

from pip_assets.model.findings import Finding

NEGATIVE_WELFARE = "negative welfare"
# Columns of a dataset that has its own scale, or leaves negative welfare in.
OWN_WELFARE, EQUIVALENT_SIZE, WAS_NEGATIVE = "welfare_own", "equivalent_size", "welfare_negative"


class DroppedRows(Struct, frozen=True):
    reason: str
    rows: int
    weight_share: float  # Of the file's usable weight. A sum could be one household's weight.


class Negatives(Struct, frozen=True):
    """The rows whose welfare was below zero."""

    treatment: str  # dropped, zero or kept.
    rows: int
    weight_share: float  # Of the file's usable weight.


class CleanFacts(Struct, frozen=True, omit_defaults=True):
    rows_read: int
    rows: int
    columns: tuple[str, ...]
    areas: tuple[str, ...]  # The distinct non-empty values of `area`, sorted.
    distribution_type: str  # micro, imputed, group or aggregate.
    gd_type: str | None = None
    weight_source: str = "weight"  # The column used, or "1/rows".
    dropped: tuple[DroppedRows, ...] = ()
    findings: tuple[Finding, ...] = ()
    negatives_left_in: Negatives | None = None  # By a dataset's choice.

    @property
    def negatives(self) -> Negatives | None:
        lost = (each for each in self.dropped if each.reason == NEGATIVE_WELFARE)
        return next((Negatives("dropped", d.rows, d.weight_share) for d in lost), self.negatives_left_in)


class DeflateFacts(Struct, frozen=True, omit_defaults=True):
    rows: int
    welfare_vars: tuple[str, ...]  # welfare_lcu, then the PPP columns, newest first.
    adj_pop: bool  # Whether the weights were scaled to each area's population.
    omitted_versions: dict[str, str] = {}  # Why each unusable PPP version has no column.
    pop_factors: dict[str, float] = {}  # By area; the mean over the draws of an imputed survey.
    findings: tuple[Finding, ...] = ()
