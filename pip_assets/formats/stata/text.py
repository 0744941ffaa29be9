"""The one rule by which the bytes of a Stata name or string become text."""

FIRST_UNICODE_RELEASE = 118

# Windows-1252 is Latin-1 with printable characters at 0x80-0x9F, bar five that keep their Latin-1 value.
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") or chr(code) for code in range(0x80, 0xA0)}


def unpadded(field: bytes) -> bytes:
    """A field ends at its first zero byte; Stata leaves old memory after it."""
    return field.partition(b"\0")[0].rstrip(b" ")


def decode(raw: bytes, release: int) -> str:
    if release >= FIRST_UNICODE_RELEASE:
        try:
            return raw.decode("utf-8")
        except UnicodeDecodeError:
            pass  # Stata 14 and later keep the old bytes of a file that was never translated.
    return raw.decode("latin-1").translate(_WINDOWS_1252)
