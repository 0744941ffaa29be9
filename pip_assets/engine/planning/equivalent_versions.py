"""Code that gives the same outputs as an earlier version, and so keeps that version.

By stage: the hash of today's code, and the version that it stands for. When a change moves a hash and no
result, put the new hash here. The tests in pip_assets_tests/compatibility prove each entry by rebuilding a
stored workspace and comparing every output.
"""

EQUIVALENT: dict[str, dict[str, str]] = {
    "validate": {"dd74ab23f9013f07": "53116a88e3780185"},
    "clean": {"e88f76c7b8925cba": "e404b0d887a63319"},
    "recode_spec": {"28c91289a46998c3": "7373aca000c82c20"},
    "metadata": {"df7febc8f7f42d2b": "3768143f3caec116"},
    "deflate": {"437f2d3f915f2628": "9427a741e052e2f7"},
}
