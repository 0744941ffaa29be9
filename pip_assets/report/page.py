"""The templates, and what keeps a page safe to open and to publish."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from importlib.resources import files

from jinja2 import BytecodeCache, Environment, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup, escape

from pip_assets.model.decisions import Decision
from pip_assets.model.outcomes import NODE_ENDS
from pip_assets.model.release_check import Waiver
from pip_assets.model.wording import MEANINGS, counted, line_name, visible
from pip_assets.quality.controls import KINDS
from pip_assets.report import coverage, kinds, line_chart, measures, movers, trends
from pip_assets.report.paths import Relative, without_folders
from pip_assets.surveys.project import Project

_COMMAND = re.compile(r"`([^`]+)`")
# The folders of any other path that starts at a root, a drive or a share.
_FOLDERS = re.compile(r"""(?<![^\s("'`])(?:/|[A-Za-z]:[\\/]|\\\\)(?:[^\s\\/]+[\\/]+)+""")


class _CompiledTemplates(BytecodeCache):
    """Keeps templates in memory for the next page, since compiling them takes longer than filling them in."""

    def __init__(self) -> None:
        self._compiled: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._compiled.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._compiled[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _CompiledTemplates()


def fill_page(
    project: Project | None,
    template: str = "page.html",
    styles: Sequence[str] = ("charts.css", "world.css"),
    scripts: Sequence[str] = ("page.js",),
    **facts: object,
) -> str:
    """`styles` are added to those of page.css, which every page has."""
    plain = partial(_without_paths, relative=without_folders(project) if project else str)
    environment = Environment(
        loader=PackageLoader(__package__),
        bytecode_cache=_COMPILED,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Every text passes through here, so no template can forget it.
        finalize=lambda value: visible(plain(value)) if type(value) is str else value,
    )
    environment.filters |= {
        "counted": counted,
        "figure": measures.figure,
        "pair": measures.pair,
        "apart": measures.apart,
        "line_name": line_name,
        "covered": trends.covered,
        "causes": movers.causes_in_words,
        "by_output": movers.by_output,
        "signed": measures.signed,
        "said": _said,
        "noted": _noted,
        "exactly": measures.exactly,
        "people": measures.people,
        "round_people": measures.round_people,
        "millions": measures.millions,
        "number": "{:,}".format,
        "prose": lambda text: Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(plain(text))))),
    }
    style, script = ("".join(map(_own_text, names)) for names in (("page.css", *styles), scripts))
    # As globals, so that the macros which templates import can read them.
    environment.globals |= facts | {"SEVERITIES": kinds.SEVERITIES, "MEANINGS": MEANINGS}
    return environment.get_template(template).render(
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
        version=version("pip-assets"),
        chart=line_chart,
        CAUSE_NAMES=movers.CAUSE_NAMES,
        CONTROLS=KINDS,
        NODE_ENDS=NODE_ENDS,
        SOURCES=kinds.SOURCES,
        STATES=coverage.STATES,
    )


def _said(decision: Decision, is_public: bool) -> str:
    """The end of a sentence about a decision."""
    return ("." if is_public else f" {decision.signed}.") + _noted(decision, is_public)


def _noted(own: Decision | Waiver, is_public: bool) -> str:
    return own.public_note and f" {'' if is_public else 'Public note: '}{own.public_note}"


def _own_text(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _without_paths(text: str, relative: Relative) -> str:
    if "/" not in text and "\\" not in text:
        return text
    return _FOLDERS.sub("\N{HORIZONTAL ELLIPSIS}/", relative(text))
