"""Reads the manifest files of formats 1 and 2, in which five steps had a table of receipts each.

The files stay as they are. Each is converted as it is read.
"""

from collections.abc import Callable
from typing import Any

import msgspec

from pip_assets.model.nodes import node_key
from pip_assets.store.receipts import OWN, hash_of_outputs

Json = dict[str, Any]
_COMMON = ("fingerprint", "reasons", "version_id", "created_at", "manifest_version")


def upgraded(body: bytes | memoryview) -> bytes:
    """A segment or a snapshot, as today's format has it."""
    file = msgspec.json.decode(body)
    tables = file.get("changes", file)
    receipts = {key: old and _receipt(old, _other) for key, old in tables.pop("receipts", {}).items()}
    changed_at = tables.get("changed_at", {})
    if last := changed_at.pop("receipts", 0):
        changed_at |= {key.partition(":")[0]: last for key in receipts}
    for table, (stage, convert) in _TABLES.items():
        for key, old in tables.pop(table, {}).items():
            receipts[node_key(stage, key)] = old and _receipt(old, convert)
        if table in changed_at:
            changed_at[stage] = changed_at.pop(table)
    tables["receipts"] = receipts
    return msgspec.json.encode(file)


def _receipt(old: Json, convert: Callable[[Json], Json]) -> Json:
    return {name: old.pop(name) for name in _COMMON if name in old} | convert(old)


def _acquisition(old: Json) -> Json:
    raw = old.pop("raw")
    return {"facts": old, **(_with_file(raw) if raw else {"content_hash": ""})}


def _validation(old: Json) -> Json:
    return {"findings": old.pop("findings"), "facts": old, "content_hash": old["raw"]["content_hash"]}


def _cleaning(old: Json) -> Json:
    files = {pip_id: output.pop("artifact") for pip_id, output in old["outputs"].items()}
    hashes = [file["content_hash"] for file in files.values()]
    return {"facts": old["outputs"], "files": files, "content_hash": hash_of_outputs(hashes)}


def _of_output(old: Json) -> Json:
    return {"facts": old.get("facts"), **_with_file(old["artifact"])}


def _other(old: Json) -> Json:
    file = old.pop("artifact", None)
    return {**old, "files": {OWN: file} if file else {}}


def _with_file(file: Json) -> Json:
    return {"files": {OWN: file}, "content_hash": file["content_hash"]}


_TABLES = {
    "acquisitions": ("acquire", _acquisition),
    "validations": ("validate", _validation),
    "clean": ("clean", _cleaning),
    "metadata": ("metadata", _of_output),
    "deflate": ("deflate", _of_output),
}
