import pytest

from pip_assets.config.document import read_document
from pip_assets.model.errors import ConfigError


def read(tmp_path, content):
    (tmp_path / "a.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_document(tmp_path / "a.yml")


def test_codes_and_words_are_not_reinterpreted(tmp_path):
    assert read(tmp_path, "a: [010, no, Yes, 1:30, 1_0, 0x1, 7, -1.5, true, null]").values == {
        "a": ["010", "no", "Yes", "1:30", "1_0", "0x1", 7, -1.5, True, None]
    }


def test_the_aliases_that_programs_write_are_read(tmp_path):
    assert read(tmp_path, "a: &id001 [x]\nb: *id001").values == {"a": ["x"], "b": ["x"]}


def test_a_code_without_a_value_may_end_at_the_brace(tmp_path):
    document = read(tmp_path, "values: {8:, 1: 0, 9:}")
    assert (document.values, document.mistakes) == ({"values": {8: None, 1: 0, 9: None}}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_notepad_saves_is_read_with_its_lines(tmp_path, encoding):
    document = read(tmp_path, "# é\r\na:\r\n  - x\r\n  - Côte\r\nb: {c: 1}\r\n".encode(encoding))
    assert document.values == {"a": ["x", "Côte"], "b": {"c": 1}}
    assert (document.lines["a", "1"], document.lines["b", "c"]) == (4, 5)


@pytest.mark.parametrize(
    ("content", "mistakes"),
    [
        ("a: 1\nb: 2\na: 3", [("duplicate_key", "a", 3)]),
        ("cpi: {2017: 1,31}", [("stray_key", "cpi.31", 1)]),
        ("values: {1:0}", [("stray_key", "values.1:0", 1)]),
        ("a: {b: , c: null, d: ''}\ne:", []),
    ],
)
def test_what_yaml_would_let_pass_is_noted(tmp_path, content, mistakes):
    assert [(slip.code, slip.key, slip.line) for slip in read(tmp_path, content).mistakes] == mistakes


@pytest.mark.parametrize(
    ("content", "error_type", "cause"),
    [
        ("a:\n\tb: 1", "config_parse_error", "on line 2"),
        ("a: Côte".encode("cp1252"), "config_parse_error", "Save it as UTF-8"),
        ("a: 2024-13-45", "config_parse_error", "month"),
        ("a: &x [1]\nb: &y [*x, *x]\nc: *y", "config_parse_error", "alias"),
        ("a: &x [*x]", "config_parse_error", "alias"),
        ("a: " + "[" * 50 + "]" * 50, "config_parse_error", "deeper than 20"),
        ("a: " + "[" * 5000 + "]" * 5000, "config_parse_error", "deeper than 20"),
        (f"a: &x [{'1,' * 1000}]\nb: [{'*x,' * 201}]", "config_parse_error", "over 200,000 values"),
        ("#" * 1_000_001, "config_parse_error", "larger than"),
        ("- a", "invalid_config", "key: value"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_raises_its_type(tmp_path, content, error_type, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        read(tmp_path, content)
    assert caught.value.error_type == error_type
