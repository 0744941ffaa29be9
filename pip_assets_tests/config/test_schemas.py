import re
from pathlib import Path

import jsonschema
import pytest
import yaml

import pip_assets
from pip_assets.config.dataset_parts import Metadata
from pip_assets.config.key_checks import keys_of, section_in
from pip_assets.config.schemas import MODELS, json_schema
from pip_assets.ingest.dataset_file.checks import check_datasets
from pip_assets_tests.support.delivered_survey import ROSTER, describe
from pip_assets_tests.support.manual import example

PACKAGE = Path(pip_assets.__file__).parent


def sections(model):
    yield model
    for info in keys_of(model).values():
        if inner := section_in(info.annotation)[0]:
            yield from sections(inner)


@pytest.mark.parametrize("kind", MODELS)
def test_every_key_is_read_somewhere(kind):
    code = "\n".join(path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py"))
    names = {name for section in sections(MODELS[kind]) for name in section.model_fields}
    names -= set(Metadata.model_fields)  # They are passed on together.
    assert [name for name in names if not re.search(rf"[.\"]{name.replace('_', '[_-]')}\b", code)] == []


def errors(tmp_path, **changes):
    schema = json_schema("dataset")
    jsonschema.Draft202012Validator.check_schema(schema)
    values = yaml.safe_load(describe(tmp_path, **changes).read_text(encoding="utf-8"))
    return list(jsonschema.Draft202012Validator(schema).iter_errors(values))


def test_the_schema_admits_long_and_short_forms(tmp_path):
    assert errors(tmp_path, tables=ROSTER, column_rules={"age": {"min": 0, "allowed": [1, "a"]}}) == []
    assert (
        errors(
            tmp_path,
            identifiers="code",
            columns={"age": "q12"},
            missing_values=[-9],
            rules={"min_rows": None},
        )
        == []
    )
    jsonschema.validate({"release": 20220909, "source": {"type": "folder"}}, json_schema("workspace"))


@pytest.mark.parametrize(
    "change",
    [{"colums": {}}, {"welfare": None}, {"format": "rds"}, {"column_rules": {"age": {"max_missing": 5}}}],
)
def test_the_schema_refuses_mistakes(tmp_path, change):
    assert len(errors(tmp_path, **change)) == 1


def test_the_manuals_example_has_no_finding(tmp_path):
    text = example("methods/harmonizing-a-dataset.md", "yaml")
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets" / "lcs2024.yml").write_text(text, encoding="utf-8")
    assert [checked.findings for checked in check_datasets(tmp_path)] == [[]]
