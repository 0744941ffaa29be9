"""One offline HTML page about a release, for a reviewer who will not open Dagster."""

from pip_assets.report.rendering import Report

__all__ = ["Report"]
