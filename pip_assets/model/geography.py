"""A summary of a survey file's location columns, too coarse to identify a household."""

from msgspec import Struct


class Geography(Struct, frozen=True, omit_defaults=True):
    """The places in a file. A field is empty when the file has no such column."""

    countries: tuple[str, ...] = ()
    areas: tuple[str, ...] = ()
    units: dict[str, str] = {}  # By column: short hashes of its distinct values, separated by spaces.
    box: tuple[int, int, int, int] | None = None  # South, north, west, east, widened to whole degrees.
