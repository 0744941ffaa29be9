"""The manual's links, and the names that it takes from the code."""

import json
import re
import runpy

import pytest

from pip_assets.config.key_checks import all_keys
from pip_assets.config.schemas import MODELS
from pip_assets.model.release_check import GATES
from pip_assets_tests.compatibility import interface
from pip_assets_tests.support.manual import DOCS, PAGES, README, REPOSITORY


def text_of(page):
    return (DOCS / page).read_text("utf-8")


def test_the_generated_files_are_current():
    for name, text in runpy.run_path(str(DOCS / "generate.py"))["generated_files"]().items():
        read = json.loads if name.endswith(".json") else str  # Versions of pydantic write 0 or 0.0.
        assert read(text_of(name)) == read(text), "Run `python docs/generate.py`."


@pytest.mark.parametrize(("kind", "page"), [("workspace", "settings"), ("dataset", "dataset-keys")])
def test_the_reference_has_every_key(kind, page):
    text = text_of(f"reference/{page}.md")
    for key, _ in all_keys(MODELS[kind]):
        assert f"`{'.'.join(key)}`" in text or (key[0] == "tables" and f"`{key[2]}`" in text)


def test_every_option_that_the_manual_names_exists():
    offered = {name.split()[-1] for name in interface.commands()} | {"--help"}
    for page in {README, *PAGES} - {"performance.md"}:  # That page has the benchmarks' options.
        for typed in re.findall(r"pip-assets [a-z][^`\n]*|`--[^`\n]*", text_of(page)):
            assert set(re.findall(r"--[a-z-]+", typed)) <= offered, (page, typed)


def test_every_gate_is_described():
    assert [gate for gate in GATES if f"| `{gate}` |" not in text_of("how-to/prepare-a-release.md")] == []


def test_each_rule_lives_where_the_table_says():
    section = text_of("development.md").partition("## Where each rule lives")[2].partition("\n## ")[0]
    rows = re.findall(r"\| `(\S+\.py)` \|(?: `(\w+)`)?", section)
    assert rows
    for file, name in rows:
        source = (REPOSITORY / "pip_assets" / file).read_text("utf-8")
        assert not name or re.search(rf"(def |class |^){name}\b", source, re.MULTILINE), (file, name)


def test_every_path_of_the_repository_that_is_named_exists():
    for page in PAGES:
        for path in re.findall(r"\bpip_assets(?:_tests)?/[\w/]+(?:\.py|/)", text_of(page)):
            assert (REPOSITORY / path).exists() or path.endswith("steps/spending.py"), (page, path)


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"(docs/{page})" not in text_of(README)] == []


def test_every_link_leads_somewhere():
    for page in (README, *(DOCS / page for page in PAGES)):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page
