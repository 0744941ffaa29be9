import pytest

from pip_assets.formats.delimited import QuoteError, decode, first_rows, read_rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_encoding_is_found(encoding):
    assert decode("a,Côte".encode(encoding)) == ("a,Côte", encoding)


def test_each_separator_is_offered_unless_one_is_stated():
    offered = first_rows("a;b,c\n1;2\n3", 2)
    assert (list(offered), offered[";"]) == ([",", ";", "\t", "|"], [["a", "b,c"], ["1", "2"]])
    assert first_rows("sep=;\r\na;b,c", 5) == {";": [[], ["a", "b,c"]]}
    assert first_rows("sep=;\na;b,c", 5, ",") == {",": [[], ["a;b", "c"]]}


def test_a_stray_quote_is_refused_by_row_except_in_a_title():
    text = '"The" survey\na,"b\nc"\n'
    assert list(read_rows(text, titles=1)) == [["The survey"], ["a", "b\nc"]]
    with pytest.raises(QuoteError, match="row 1: a quotation mark"):
        list(read_rows(text))
    with pytest.raises(QuoteError, match="row 3"):
        list(read_rows(f'{text}1,"2\n3,4\n', titles=1))
