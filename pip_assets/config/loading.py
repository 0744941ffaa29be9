"""Finds a workspace and loads its settings."""

import os
from collections.abc import Iterator
from pathlib import Path

from pip_assets.config.document import Document, read_document
from pip_assets.config.key_checks import by_line, check_document, has_errors
from pip_assets.config.poverty_lines import lines_in
from pip_assets.config.settings import Settings
from pip_assets.model.errors import ConfigError, UsageError
from pip_assets.model.findings import Finding

FILE_NAME = "pip-assets.yml"
DATASETS_FOLDER = "datasets"
WORKSPACE_VARIABLE = "PIP_ASSETS_WORKSPACE"

_SOURCE_KEYS = {"folder": ("path",), "datalibweb": ("url", "timeout_seconds", "retries")}


def workspace_root(path: str | os.PathLike[str] | None = None) -> Path:
    return Path(path or os.environ.get(WORKSPACE_VARIABLE) or ".").expanduser().resolve()


def load_settings(root: Path) -> tuple[Settings, list[Finding]]:
    """The settings and any warnings about them."""
    settings, findings = check_settings(root)
    if settings is None:
        raise ConfigError("\n".join(map(with_location, findings)))
    # Lines of another PPP year stop only the commands that use a line.
    return settings, [each for each in findings if each.severity != "error"]


def check_settings(root: Path) -> tuple[Settings | None, list[Finding]]:
    """The settings, or None if unusable, and all findings. Raises only for an unreadable file."""
    if not (root / FILE_NAME).is_file():
        raise ConfigError(
            f"{root} has no {FILE_NAME}. Name a workspace with --workspace or {WORKSPACE_VARIABLE}, "
            "or make one with `pip-assets init` or `pip-assets demo`.",
            "missing_file",
        )
    document = read_document(root / FILE_NAME)
    settings, findings = check_document(document, Settings)
    findings += _without_effect(document)
    settings = None if has_errors(findings) else settings
    try:
        if settings:
            lines_in(settings.estimates.lines, settings.ppp_year, settings.ppp_year)
    except ConfigError as error:
        findings.append(document.finding("error", "bad_value", ("estimates", "lines"), str(error)))
    if not document.values:
        message = "The file is empty, so every setting has its default. `run` needs release and identity."
        findings.append(document.finding("warning", "empty_config", (), message))
    return settings, by_line(findings)


def given_settings(**values: object) -> dict[str, object]:
    """Settings that come as arguments, checked as the file's are. None leaves one out."""
    given = {name: value for name, value in values.items() if value is not None}
    if not given:
        return {}
    settings, findings = check_document(Document("", given), Settings)
    if settings is None or has_errors(findings):
        raise UsageError(" ".join(finding.message for finding in findings))
    return {name: getattr(settings, name) for name in given}


def with_location(finding: Finding) -> str:
    line = f", line {finding.line}" if finding.line else ""
    return f"{finding.file}{line}: {finding.message}" if finding.file else finding.message


def _without_effect(document: Document) -> Iterator[Finding]:
    chosen = str(document.at("source", "type") or "folder").strip().lower()
    for kind, names in _SOURCE_KEYS.items():
        for name in names if chosen in _SOURCE_KEYS and kind != chosen else ():
            if document.at("source", name) is not None:
                message = f"source.{name} has no effect, because source.type is {chosen}, not {kind}."
                yield document.finding("warning", "no_effect", ("source", name), message)
