"""Takes this machine's folders out of text that is going to leave it."""

import html
import re
from collections.abc import Callable
from pathlib import Path

from pip_assets.surveys.project import Project

Relative = Callable[[str], str]
_SLASHES = r"[\\/]+"  # Either kind, and as JSON doubles them.


def without_folders(project: Project) -> Relative:
    """Paths become relative to the workspace, or to the parent of a configured folder outside it."""
    settings, releases = project.settings, project.settings.releases
    named = (settings.store, settings.auxiliary, settings.source.path, releases.folder, releases.waivers)
    outside = {path.parent for path in map(project.path, named) if not path.is_relative_to(project.root)}
    folders = [
        folder for folder in {project.root, *outside, Path.home()} if folder != folder.parent or folder.drive
    ]
    spellings = {text.rstrip("\\/") for folder in folders for text in _spellings(str(folder))}
    longest_first = sorted(spellings, key=len, reverse=True)
    choices = "|".join(_SLASHES.join(map(re.escape, re.split(_SLASHES, text))) for text in longest_first)
    pattern = re.compile(rf"(?<![\w./\\<-])(?:{choices})(?:({_SLASHES})|(?![\w-]))")
    return lambda text: pattern.sub(lambda match: "" if match[1] else ".", text) if choices else text


def _spellings(folder: str) -> tuple[str, ...]:
    escaped = html.escape(folder)
    return folder, escaped, escaped.replace("&#x27;", "&#39;")
