"""Replies in the forms that Datalibweb's own clients handle."""

import pytest

from pip_assets.model.errors import CatalogError, SurveyError, TokenError
from pip_assets_tests.sources.conftest import SERVED
from pip_assets_tests.support.datalibweb_server import CATALOG, EVERYTHING, LOGIN_PAGE, as_csv

FIRST = SERVED[0]
TYPES = ["csv", "dta", "application/octet-stream", "text/plain", "text/html", ""]
HEADER = ["FileName", "FileSharePath", "FileSize", "ErrorCode", "ErrorDetail"]
CAUSES = {
    3: "not accepted its general terms.*Accept them",
    4: "not accepted this survey's terms.*Accept them",
    5: "subscription has expired.*Renew it",
    6: "no permission.*for access",
    672: "not active.*activate",
    673: "not registered.*Register",
    674: "not subscribed.*Subscribe",
    676: "no permission.*for access",
    677: "still pending.*once it has been approved",
    678: "subscription has expired.*Renew it",
}


@pytest.fixture
def fetch(server, connect, new_sink):
    def fetch(*rows, retries=0, **reply):
        source, sink = connect(retries=retries), new_sink()
        entry = source.discover({}).entries[FIRST]
        server.misbehave(FIRST, "reply", **{"body": as_csv([HEADER, *rows]), "content_type": "csv"} | reply)
        source.fetch(entry, sink)
        return sink.path.read_bytes()

    return fetch


def error_row(code):
    return ["", "", "", code, "Access denied"]


def version_row(number, code=0):
    return [f"{FIRST}.dta", f"GMD\\XAA\\XAA_2018_HBS_V{number:02d}_M\\{FIRST}.dta", "3 MB", code, ""]


@pytest.mark.parametrize("content_type", TYPES)
def test_the_content_decides_whatever_its_stated_type(builder, server, connect, new_sink, content_type):
    expected = connect().discover({})
    server.misbehave(EVERYTHING, "reply", content_type=content_type)
    assert connect().discover({}) == expected
    connect().fetch(expected.entries[FIRST], sink := new_sink())
    assert sink.path.read_bytes() == builder.paths[FIRST].read_bytes()


def test_an_older_stata_format_is_not_taken_for_text(fetch, tmp_path):
    import pandas as pd

    pd.DataFrame({"error": [1.0]}).to_stata(path := tmp_path / "old.dta", version=114)
    assert fetch(body=path.read_bytes()) == path.read_bytes()


@pytest.mark.parametrize("content_type", TYPES)
def test_errors_and_pages_are_known_under_any_type(fetch, content_type):
    with pytest.raises(SurveyError, match="does not have the file"):
        fetch(error_row(404), content_type=content_type)
    with pytest.raises(SurveyError, match="sign in"):
        fetch(body=LOGIN_PAGE, content_type=content_type)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_error_is_read_in_any_encoding(fetch, encoding):
    with pytest.raises(SurveyError, match=CAUSES[5]):
        fetch(body="errorcode , ErrorDetail\n\n 5 ,expiré\n".encode(encoding))


@pytest.mark.parametrize(("code", "advice"), CAUSES.items())
def test_a_refusal_names_its_cause_and_the_next_step(fetch, server, connect, code, advice):
    with pytest.raises(SurveyError, match=advice) as raised:
        fetch(error_row(code), retries=2)
    assert f"ErrorCode: {code}; ErrorDetail: Access denied" in str(raised.value)
    assert (raised.value.error_type, server.downloads()) == ("error_reply", [FIRST])
    server.misbehave(CATALOG, "reply", body=as_csv([HEADER, error_row(code)]))
    with pytest.raises(CatalogError, match=advice):
        connect().discover({})


def test_a_refusal_that_comes_as_the_status_is_no_outage(fetch, server):
    with pytest.raises(SurveyError, match=CAUSES[674]):
        fetch(status=674, retries=2)
    assert server.downloads() == [FIRST]


def test_a_table_can_report_an_expired_token_or_an_outage(fetch, server, builder):
    assert fetch(error_row(500), times=1, retries=1) == builder.paths[FIRST].read_bytes()
    with pytest.raises(TokenError, match="wrong or has expired"):
        fetch(error_row(401))


def test_an_unknown_code_is_quoted(fetch):
    with pytest.raises(SurveyError, match=r"ErrorCode: 99.*report it to the Datalibweb team"):
        fetch(error_row(99))


@pytest.mark.parametrize("count", [2, 3, 7])
def test_several_rows_are_matching_versions_and_are_named(fetch, count):
    rows = [version_row(1, code=677), *map(version_row, range(2, count + 1))]
    with pytest.raises(SurveyError, match=f"listed {count} matching versions") as raised:
        fetch(*rows)
    message = str(raised.value)
    assert all(row[1] in message for row in rows) and message.count("still pending") == 1
    assert raised.value.error_type == "several_versions" and "reported an error" not in message


def test_a_long_list_is_shortened_and_a_refusal_of_every_version_gives_its_advice(fetch):
    with pytest.raises(SurveyError, match=r"listed 2,000 matching versions.*and 1,990 more\. Subscribe"):
        fetch(*(version_row(number, code=674) for number in range(2000)))
