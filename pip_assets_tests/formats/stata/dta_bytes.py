"""Stata files laid out byte by byte, with what pandas will not write: .a to .z, stale padding, any bytes."""

import struct
from typing import NamedTuple

READERS = ("tuned", "pyreadstat")
# Each numeric type: its struct code, its code up to format 115, and its code from 117.
_NUMERIC = {
    "byte": ("b", 251, 65530),
    "int": ("h", 252, 65529),
    "long": ("i", 253, 65528),
    "float": ("f", 254, 65527),
    "double": ("d", 255, 65526),
}


class Variable(NamedTuple):
    name: str
    kind: str | int  # A numeric type, "strL", or the width of a string.
    values: list  # Numbers and missing codes such as ".a", or bytes.


def dta_bytes(variables, release=118, order="<", labels=(), note=b"", label=b"", claimed_rows=None):
    """`labels` are the (code, text) pairs of the first variable, and `label` describes every variable."""
    rows = len(variables[0].values)
    claimed = rows if claimed_rows is None else claimed_rows
    name_width = 129 if release >= 118 else 33
    count = len(variables)
    long_strings = []
    records = b"".join(
        _field(variable, column, row, release, order, long_strings)
        for row in range(rows)
        for column, variable in enumerate(variables)
    )
    names = [variable.name.encode("utf-8" if release >= 118 else "cp1252") for variable in variables]
    label_names = [b"codes" if labels else b""] + [b""] * (count - 1)
    descriptors = {
        b"variable_types": b"".join(_type_code(variable.kind, release, order) for variable in variables),
        b"varnames": _padded(names, name_width),
        b"sortlist": bytes((count + 1) * (4 if release == 119 else 2)),
        b"formats": _padded([b"%9.0g"] * count, {113: 12, 118: 57, 119: 57}.get(release, 49)),
        b"value_label_names": _padded(label_names, name_width),
        b"variable_labels": _padded([label] * count, 321 if release >= 118 else 81),
    }
    contents = _padded([b"_dta", b"note1"], name_width) + note + b"\0"
    notes = struct.pack(order + "I", len(contents)) + contents if note else b""
    table = _label_table(labels, name_width, order) if labels else b""
    if release < 117:
        header = struct.pack(order + "4BHI", release, 2 if order == "<" else 1, 1, 0, count, claimed)
        notes = (notes and b"\1" + notes) + bytes(5)
        return header + bytes(81 + 18) + b"".join(descriptors.values()) + notes + records + table
    sections = descriptors | {
        b"characteristics": notes and _tagged(b"ch", notes),
        b"data": records,
        b"strls": b"".join(long_strings),
        b"value_labels": table and _tagged(b"lbl", table),
    }
    return _tagged_file(sections, release, order, count, claimed)


def _tagged_file(sections, release, order, count, rows):
    fields = {
        b"release": b"%d" % release,
        b"byteorder": b"LSF" if order == "<" else b"MSF",
        b"K": struct.pack(order + ("I" if release == 119 else "H"), count),
        b"N": struct.pack(order + ("I" if release == 117 else "Q"), rows),
        b"label": bytes(1 if release == 117 else 2),
        b"timestamp": b"\0",
    }
    header = b"<stata_dta>" + _tagged(b"header", b"".join(_tagged(*field) for field in fields.items()))
    parts = [_tagged(*section) for section in sections.items()] + [b"</stata_dta>"]
    positions = [0, len(header), len(header) + len(b"<map></map>") + 14 * 8]
    for part in parts:
        positions.append(positions[-1] + len(part))
    return header + _tagged(b"map", struct.pack(order + "14Q", *positions)) + b"".join(parts)


def _tagged(tag, content):
    return b"<%s>%s</%s>" % (tag, content, tag)


def _padded(texts, width):
    return b"".join(text.ljust(width, b"\0") for text in texts)


def _type_code(kind, release, order):
    if release < 117:
        return bytes([_NUMERIC[kind][1] if kind in _NUMERIC else kind])
    return struct.pack(
        order + "H", _NUMERIC[kind][2] if kind in _NUMERIC else {"strL": 32768}.get(kind, kind)
    )


def _field(variable, column, row, release, order, long_strings):
    value = variable.values[row]
    if variable.kind == "strL":
        return _long_string(value, column + 1, row + 1, release, order, long_strings)
    if variable.kind not in _NUMERIC:
        return value.ljust(variable.kind, b"\0")
    if not isinstance(value, str):
        return struct.pack(order + _NUMERIC[variable.kind][0], value)
    code, first, step = {
        "byte": ("B", 0x65, 1),
        "int": ("H", 0x7FE5, 1),
        "long": ("I", 0x7FFFFFE5, 1),
        "float": ("I", 0x7F000000, 0x800),
        "double": ("Q", 0x7FE0000000000000, 0x10000000000),
    }[variable.kind]
    return struct.pack(order + code, first + step * ".abcdefghijklmnopqrstuvwxyz".index(value[-1]))


def _long_string(value, column, row, release, order, long_strings):
    if not value:
        return bytes(8)
    header = struct.pack(order + ("IIBI" if release == 117 else "IQBI"), column, row, 130, len(value) + 1)
    long_strings.append(b"GSO" + header + value + b"\0")
    width = {117: 4, 118: 2, 119: 3}[release]
    byte_order = "little" if order == "<" else "big"
    return column.to_bytes(width, byte_order) + row.to_bytes(8 - width, byte_order)


def _label_table(labels, name_width, order):
    offsets, text = [], b""
    for _, label in labels:
        offsets.append(len(text))
        text += label + b"\0"
    codes = [code for code, _ in labels]
    table = struct.pack(f"{order}{2 + 2 * len(labels)}i", len(labels), len(text), *offsets, *codes) + text
    return struct.pack(order + "I", len(table)) + b"codes".ljust(name_width + 3, b"\0") + table


def survey(release=118, order="<", **options):
    """A small file with every section and storage type. No message may quote its SECRET or 987654."""
    variables = [
        Variable("urban", "byte", [0, 1, "."]),
        Variable("age", "int", [34, ".a", -32767]),
        Variable("psu", "long", [987654, 2147483620, ".z"]),
        Variable("weight", "float", [1.5, ".b", -0.25]),
        Variable("welfare", "double", [".", 987654.321, 0.0]),
        Variable("hhid", 9, [b"SECRET001", b"a\0SECRET", b" Caf\xe9  "]),
    ]
    if release >= 117:
        variables.append(Variable("remark", "strL", [b"SECRET remark", b"", b"x" * 40]))
    return dta_bytes(variables, release, order, [(0, b"rural"), (1, b"urban")], b"a note", **options)
