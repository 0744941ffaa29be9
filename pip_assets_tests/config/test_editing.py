import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pip_assets.config.editing import inline, set_values

LICENCE = {("metadata", "licence"): "CC: BY"}


@given(st.text() | st.sampled_from(["no", "null", "1e3", "007", "2024-01-01", "a: b", "x" * 500]))
def test_any_text_stays_one_line_of_text(text):
    assert len(inline(text).splitlines()) == 1
    assert yaml.safe_load(f"a: {inline({text: [text]})}") == {"a": {text: [text]}}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a: 1 # mine", 'a: 1 # mine\nmetadata:\n  licence: "CC: BY"\n'),
        ("metadata: # mine\na: 1\n", 'metadata: {licence: "CC: BY"} # mine\na: 1\n'),
        ("metadata: {contact: x}\n", 'metadata: {contact: x, licence: "CC: BY"}\n'),
        ("metadata:\r\n    contact: é\r\n", 'metadata:\r\n    licence: "CC: BY"\r\n    contact: é\r\n'),
        ("metadata:\n  licence:  # mine\n", 'metadata:\n  licence: "CC: BY"  # mine\n'),
        (
            "metadata:\n  licence: |\n    a\n    b\n\n# mine\na: 1\n",
            'metadata:\n  licence: "CC: BY"\n\n# mine\na: 1\n',
        ),
        (
            "metadata:\n  licence:\n  - a\n  - b\n# mine\na: 1\n",
            'metadata:\n  licence: "CC: BY"\n# mine\na: 1\n',
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_the_value_changes(tmp_path, before, after, encoding):
    (tmp_path / "d.yml").write_bytes(before.encode(encoding))
    set_values(tmp_path / "d.yml", LICENCE)
    assert (tmp_path / "d.yml").read_bytes() == after.encode(encoding)
