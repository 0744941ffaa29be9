"""One household's telltale values, looked for in everything that leaves the store."""

import email
import email.policy
import io
import zipfile

import pandas as pd

from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import SURVEY_ID, files_in, households
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

TELLTALE = {
    "hhid": "8675309",
    "zone": "Zyzzyvaville",
    "income": 918273645,
    "wgt": 7777123.25,
    "age": 4242421,
    "hhsize": 31313137,
    "region": "Quuxland",
    "head_name": "Wumpus",
    "tribe": 5550123,
    "interview_date": "1987-11-23",
}
# Rounded, with separators, and as a label or an orphan's key.
OTHER_FORMS = [
    "918,273",
    "9.2e+08",
    "920,000,000",
    "7,777,1",
    "7,800,000",
    "1987-11",
    "Xylophonist",
    "6060842",
]
MEMBERS = 40  # More than the rows that make a value common.


def readable(path, data):
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            return b"".join(map(book.read, book.namelist()))
    if path.suffix == ".eml":
        return email.message_from_bytes(data, policy=email.policy.default).get_body().get_content().encode()
    return data


def delivered(own):
    ordinary = {"region": "North", "head_name": "Somebody", "tribe": 1, "interview_date": "2024-05-06"}
    rows = [TELLTALE, *(row | ordinary for row in households())]
    labels = {"tribe": {1: "Majority", TELLTALE["tribe"]: "Xylophonist"}}
    pd.DataFrame(rows).to_stata(own.root / "deliveries" / "b.dta", write_index=False, value_labels=labels)
    members = [{"hhid": row["hhid"], "pid": p, "clan": "Common"} for row in rows[1:] for p in (1, 2)]
    members += [{"hhid": TELLTALE["hhid"], "pid": p // 2, "clan": "Wumpus"} for p in range(MEMBERS)]
    own.deliver([*members, {"hhid": "6060842", "pid": 1, "clan": "Wumpus"}], "members.csv")


def test_no_telltale_value_leaves_the_store(own):
    builder = WorkspaceBuilder(own.root)
    builder.add_survey("XTU_2024_OTHER_V01_M_V01_A_GMD_GPWG")
    builder.set_config("workers", 0)
    builder.set_config("dagster_home", "dagster")  # So that it is searched too.
    delivered(own)
    printed = []

    def step(*words, status=0):
        for form in ((), ("--json",)):
            printed.append(ended := command(own.root, *words, *form))
            assert ended.status == status, ended

    step(
        "dataset",
        "explore",
        "deliveries/b.dta",
        "deliveries/members.csv",
        "--name",
        "budget",
        "--provider",
        "nso",
    )
    step("dataset", "explore", "deliveries/b.dta", "--name", "held", "--holding")
    step("dataset", "scaffold", "budget")
    keys = {
        "current_file": "deliveries/b.dta",
        "tables": {"members": {"file": "deliveries/members.csv", "key": ["hhid", "pid"], "joins": "hhid"}},
        "column_rules": {"hhid": {"pattern": r"\d{4}"}, "tribe": {"allowed": [1]}, "income": {"max": 1e6}},
        "framework": {"welfare_type": "income", "survey_year": 2024},
        "cpi": {2017: 1.5},
    }
    own.describe(**keys, columns={"age": "head_name"})  # A failure must not quote the record either.
    step("dataset", "ingest", "budget", status=1)
    step("dataset", "validate", "budget", status=1)
    own.describe(**keys, columns={"age": "age", "urban": "zone", "subnatid1": "region"})
    step("dataset", "ingest", "budget")
    step("dataset", "validate", "budget", "--all", status=1)
    for words in (
        "run",
        "findings",
        "log",
        "config check",
        "dataset status",
        "questions list",
        "questions push --apply",
        "rebuild-dagster",
    ):
        step(*words.split())

    files = files_in(own.root)
    records = [
        path for path in files if path.suffix in (".dta", ".parquet") or path.parent.name == "deliveries"
    ]
    assert any(b"Quuxland" in files[path] for path in records if "store" in path.parts)
    texts = {path: readable(path, data) for path, data in files.items() if path not in records}
    assert any(SURVEY_ID.encode() in data for path, data in texts.items() if "dagster" in path.parts)
    texts["printed"] = str(printed).encode()
    wanted = [*map(str, TELLTALE.values()), *OTHER_FORMS]
    assert [
        (place, value) for place, text in texts.items() for value in wanted if value.encode() in text
    ] == []
