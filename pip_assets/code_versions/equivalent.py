"""Code that gives the same outputs as an earlier version, and so keeps that version.

By stage: the hash of today's code, and the version that it stands for. When a change moves a hash and no
result, put the new hash here.

pip_assets_tests/compatibility/test_equivalent_versions.py accepts an entry only
if rebuilding the stored workspaces runs every statement of the stage's rules, and gives the stored outputs.
"""

EQUIVALENT: dict[str, dict[str, str]] = {
    "clean": {"50451c8a96bd1bb1": "e404b0d887a63319"},
    "recode_spec": {"28c91289a46998c3": "7373aca000c82c20"},
    "metadata": {"e3b1571385d75346": "3768143f3caec116"},
    "deflate": {"cb82993c21ebd334": "9427a741e052e2f7"},
}
