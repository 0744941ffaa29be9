"""Writes a survey's auxiliary values as parts of a fingerprint, and reads them back."""

from collections.abc import Iterable

import msgspec

from pip_assets.model.auxiliary import MEASURES, AuxiliaryValues, Framework
from pip_assets.model.nodes import Fingerprint

TABLES = (*MEASURES, "gdm")
DEFLATOR_TABLES = ("cpi", "ppp", "pop", "gdm")
ONLY_PPP_YEAR = "setting.ppp_versions"  # The part of a deflation that stores one version: its PPP year.


def cells(values: object, tables: Iterable[str]) -> Fingerprint:
    """One part for each value, such as `cpi.2017_national`."""
    return {f"{table}.{key}": value for table in tables for key, value in getattr(values, table).items()}


def pfw_fields(framework: object, names: Iterable[str], prefix: str = "pfw") -> Fingerprint:
    return {f"{prefix}.{name}": getattr(framework, name) for name in names}


def framework_in(fingerprint: Fingerprint, prefix: str = "pfw") -> Framework:
    """The price framework's row that a node used."""
    return msgspec.convert(_parts(fingerprint, prefix), Framework)


def values_in(fingerprint: Fingerprint) -> AuxiliaryValues:
    """The auxiliary values that a metadata or deflate node used."""
    tables = {table: _parts(fingerprint, table) for table in TABLES}
    stand_in = tables["cpi"].pop("stand_in_year", None)
    return msgspec.convert({**tables, "cpi_stand_in_year": stand_in}, AuxiliaryValues)


def _parts(fingerprint: Fingerprint, name: str) -> Fingerprint:
    prefix = f"{name}."
    return {key.removeprefix(prefix): value for key, value in fingerprint.items() if key.startswith(prefix)}
