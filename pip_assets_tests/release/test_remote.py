"""`release publish`, to an S3 server on this machine."""

import sys
import uuid

import pytest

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
