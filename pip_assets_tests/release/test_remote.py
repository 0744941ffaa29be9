"""`release publish`, to an S3 server on this machine."""

import sys
import uuid

import pytest

from pip_assets import Workspace
from pip_assets_tests.release.frozen_workspace import NEW, OLD, files_of
from pip_assets_tests.support.command import command
from pip_assets_tests.support.s3_server import KEY, SECRET, serving_s3


@pytest.fixture(autouse=True)
def s3(monkeypatch):
    with serving_s3(monkeypatch) as server:
        yield server


def publish(root, *arguments):
    ended = command(root, "release", "publish", *arguments, "--json")
    assert not any(secret in ended.out + ended.err for secret in (KEY, SECRET))
    return ended


@pytest.mark.parametrize("folder", ["", "open/pip/"])
def test_a_failure_in_the_middle_leaves_latest_and_publishing_again_finishes(root, s3, folder):
    Workspace(root).promote_release()
    s3.client.create_bucket(Bucket=(bucket := uuid.uuid4().hex))
    url, s3.writes_left = f"s3://{bucket}/{folder}", len(s3.written) + 9
    s3.client.put_object(Bucket=bucket, Key=f"{folder}latest.txt", Body=OLD.encode())
    s3.client.put_object(Bucket=bucket, Key=f"{folder}{NEW}/", Body=b"")  # As a console makes a folder.
    failed = publish(root, url)
    assert (failed.status, failed.json["error_type"]) == (1, "refused")
    assert "*** may not" in failed.json["message"]
    before = s3.objects(bucket)
    assert before[f"{folder}latest.txt"] == OLD.encode()

    s3.writes_left, whole = None, files_of(root, NEW)
    assert 0 < publish(root, url).json["copied"] == len(whole) - (len(before) - 2) < len(whole)
    expected = whole | {"latest.txt": f"{NEW}\n".encode(), f"{NEW}/": b""}
    assert s3.objects(bucket) == {folder + name: data for name, data in expected.items()}
    assert [path.rpartition("/")[2] for path in s3.written[-2:]] == ["manifest.json", "latest.txt"]


@pytest.fixture
def bucket(root, s3):
    Workspace(root).promote_release()
    s3.client.create_bucket(Bucket=(name := uuid.uuid4().hex))
    return name


def test_each_file_has_its_content_type_and_latest_is_not_cached(root, s3, bucket):
    assert publish(root, f"S3://{bucket}/open data").status == 0
    heads = {
        key.rpartition("/")[2]: s3.client.head_object(Bucket=bucket, Key=key) for key in s3.objects(bucket)
    }
    assert s3.objects(bucket)["open data/latest.txt"] == f"{NEW}\n".encode()
    types = {name: head["ContentType"] for name, head in heads.items()}
    assert [types[name] for name in ("report.html", "estimates.csv", "relationships.svg", "latest.txt")] == [
        "text/html; charset=utf-8",
        "text/csv; charset=utf-8",
        "image/svg+xml",
        "text/plain; charset=utf-8",
    ]
    assert not [name for name, kind in types.items() if "octet-stream" in kind]
    assert {name: head["CacheControl"] for name, head in heads.items() if "CacheControl" in head} == {
        "latest.txt": "no-cache"
    }


def _has_no_conditional_writes(store):
    return "501 Not Implemented"


def _stores_it_and_then_fails(store):
    store()
    return "500 Internal Server Error"  # The client tries again, and meets its own object.


@pytest.mark.parametrize("server", [_has_no_conditional_writes, _stores_it_and_then_fails])
def test_a_conditional_write_that_is_refused_for_no_rival_does_not_stop_it(root, s3, bucket, server):
    s3.on_conditional_put = server
    assert publish(root, f"s3://{bucket}").status == 0
    assert s3.written.count(f"/{bucket}/{NEW}/public/manifest.sha256") == 2
    assert s3.objects(bucket) == files_of(root, NEW) | {"latest.txt": f"{NEW}\n".encode()}


@pytest.mark.parametrize("status", [None, "501 Not Implemented"])
def test_a_rival_who_takes_the_name_first_keeps_it(root, s3, bucket, status):
    def rival_writes(store):
        s3.client.put_object(Bucket=bucket, Key=f"{NEW}/public/manifest.sha256", Body=b"theirs")
        return status

    s3.on_conditional_put = rival_writes
    assert publish(root, f"s3://{bucket}").json["error_type"] == "name_taken"
    assert s3.objects(bucket) == {f"{NEW}/public/manifest.sha256": b"theirs"}


def test_a_missing_bucket_is_named_and_not_made(root, s3):
    ended = publish(root, "s3://mistyped/pip")
    assert (ended.status, ended.json["error_type"]) == (1, "missing_bucket")
    assert "s3://mistyped/pip" in ended.json["message"]
    assert "mistyped" not in {bucket["Name"] for bucket in s3.client.list_buckets()["Buckets"]}


def test_a_missing_credential_is_named(root, monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    ended = publish(root, "s3://bucket/pip")
    assert (ended.status, ended.json["error_type"]) == (2, "missing_credentials")
    assert "Set AWS_SECRET_ACCESS_KEY" in ended.json["message"]


def test_a_missing_driver_is_named_with_its_extra(root, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    monkeypatch.delitem(sys.modules["fsspec.registry"]._registry, "s3", raising=False)
    ended = publish(root, "s3://bucket/pip")
    assert (ended.status, ended.json["error_type"]) == (2, "missing_driver")
    assert "pip-assets[s3]" in ended.json["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        [f"s3://{KEY}:{SECRET}@bucket/pip"],
        [f"s3://bucket/pip?X-Amz-Credential={KEY}"],
        [f"simplecache::s3://{KEY}:{SECRET}@bucket"],
        [f"{KEY}:{SECRET}@bucket/pip"],
        [NEW, f"s3://{KEY}:{SECRET}@bucket/pip"],
        ["s3:/bucket/pip"],
        ["s4://bucket/pip"],
        ["s3://"],
        [""],
    ],
)
def test_a_url_with_credentials_or_a_slip_is_refused(root, s3, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    assert publish(root, *arguments).status == 2
    assert (s3.written, list(tmp_path.iterdir())) == ([], [root])
